// Monitors the carriers of a run's ports, and mirrors a loss of carrier across each link that has
// `pass_carrier`.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "runtime/emulator/flap_damper.h"
#include "runtime/emulator/port_plan.h"

namespace linksmith::inline emulator {

// 10GBASE-T can take ten seconds to train.
inline constexpr Duration link_up_timeout = std::chrono::seconds(15);

// Returns once every port has a carrier, or after link_up_timeout.
void wait_for_carriers(std::span<Port* const> ports);
void wait_for_carriers(std::span<const std::unique_ptr<Port>> ports);

// Throws an InputError if a port on a `pass_carrier` link cannot control its carrier. The test may make a
// port's carrier flap.
void require_carrier_control(const Topology& topology, const PortPlan& plan,
                             std::span<const std::unique_ptr<Port>> ports);

class CarrierWatch {
 public:
  // `ports` must be in the order of the plan, and started.
  CarrierWatch(const Topology& topology, const PortPlan& plan, std::span<const std::unique_ptr<Port>> ports);

  // Call it often. Returns a message for the user about each change of carrier.
  std::vector<std::string> tick(Time now);
  // How many times the port has lost its carrier. Thread-safe.
  std::uint64_t losses(std::size_t port) const;

 private:
  struct Watched {
    Port* port;
    std::string name;
    bool up;
    bool reports_changes;  // whether to report changes; they are routine on a virtual device
    Watched* partner = nullptr;
    bool held_down = false;
    Time training_until{};  // until then, a link that was just raised may still be training
    std::uint64_t losses = 0;
    FlapDamper damper{};
  };

  static void look_at(Watched& watched, Time now, std::vector<std::string>& news);

  mutable std::mutex mutex_;
  std::vector<Watched> ports_;
  Time next_look_{};
};

}  // namespace linksmith::inline emulator
