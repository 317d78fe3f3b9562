// Follows the carriers of a run's ports, and passes a lost one to the other end of a link that asks for that.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "runtime/emulator/flap_damper.h"
#include "runtime/emulator/port_plan.h"

namespace linksmith::inline emulator {

// Copper at 10 Gbit/s can take ten seconds to train.
inline constexpr Duration link_up_patience = std::chrono::seconds(15);

// Returns once each has a carrier, or when that time is over.
void wait_for_carriers(std::span<Port* const> ports);
void wait_for_carriers(std::span<const std::unique_ptr<Port>> ports);

// Throws an InputError unless each port can pass a carrier as its link asks. A port may lose its own
// meanwhile.
void require_carrier_control(const Topology& topology, const PortPlan& plan,
                             std::span<const std::unique_ptr<Port>> ports);

class CarrierWatch {
 public:
  // The ports are the plan's, and have started.
  CarrierWatch(const Topology& topology, const PortPlan& plan, std::span<const std::unique_ptr<Port>> ports);

  // Call it often. Returns what has happened, as lines for the user.
  std::vector<std::string> tick(Time now);
  // By port, so far. For any thread.
  std::uint64_t losses(std::size_t port) const;

 private:
  struct Watched {
    Port* port;
    std::string name;
    bool up;
    bool is_news;  // a virtual device's peer comes and goes as a matter of course
    Watched* partner = nullptr;
    bool held_down = false;
    Time excused_until{};  // it has been raised, and may still be training
    std::uint64_t losses = 0;
    FlapDamper damper{};
  };

  static void look_at(Watched& watched, Time now, std::vector<std::string>& news);

  mutable std::mutex mutex_;
  std::vector<Watched> ports_;
  Time next_look_{};
};

}  // namespace linksmith::inline emulator
