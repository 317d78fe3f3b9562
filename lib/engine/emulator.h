// A topology running between its ports.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "dataplane/crew.h"
#include "dataplane/interface.h"
#include "engine/resources.h"
#include "topology/port_name.h"

namespace linksmith {

enum class Polling : std::uint8_t { automatic, busy, sleep };
inline constexpr auto polling_names = std::to_array<std::string_view>({"auto", "busy", "sleep"});

struct EmulatorOptions {
  Polling polling = Polling::automatic;
  Duration max_lateness = default_max_lateness;
  bool verbose = false;
  std::vector<Taps> taps{};  // for each direction, or empty
};

// Forwards from its construction until stop(). Every node of every link must have a port. The topology
// and the taps must outlive it.
class Emulator {
 public:
  Emulator(const Topology& topology, const EmulatorOptions& options);

  Time started() const noexcept { return started_; }
  // Of the direction with this index. An interface can lower the default.
  std::optional<std::uint32_t> mtu(std::size_t direction) const {
    return routes_[direction].settings.shaping.mtu;
  }
  // Recent counters, or nothing if there are none since the last call.
  std::optional<Snapshot> snapshot() { return worker_->exchange_snapshot(); }

  // Closes the ports, and counts what the links still hold as in flight. Call it once.
  RunResult stop();

 private:
  // The port at which the route of the same index comes in.
  struct PortPlan {
    PortName name;
    Place place;
    std::optional<Interface> interface;
  };

  static std::vector<PortPlan> plan_ports(const Topology& topology, Polling polling);
  static ResourceNeeds needs_of(const std::vector<PortPlan>& ports, bool verbose);
  static std::vector<Route> routes_between(const std::vector<PortPlan>& ports, const Topology& topology,
                                           std::span<const Taps> taps);
  std::unique_ptr<Port> open_port(std::size_t index);
  Shift shift() const;

  const Topology& topology_;
  EmulatorOptions options_;
  std::vector<PortPlan> plans_;
  std::vector<Route> routes_;
  Resources resources_;
  std::vector<std::unique_ptr<Port>> ports_;
  std::unique_ptr<Worker> worker_;
  Time started_{};
  std::optional<Crew> crew_;
};

}  // namespace linksmith
