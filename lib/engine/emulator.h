// A worker that runs a topology between its ports and its lab.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "dataplane/crew.h"
#include "engine/port_plan.h"
#include "engine/resources.h"
#include "lab/lab.h"

namespace linksmith {

struct EmulatorOptions {
  Polling polling = Polling::automatic;
  Duration max_lateness = default_max_lateness;
  bool verbose = false;
};

// Forwards from start() until stop(). `plan`, `lab` and the taps of `settings` must outlive it.
class Emulator {
 public:
  // `lab` is null if there is none.
  Emulator(const Topology& topology, std::vector<DirectionSettings> settings, const PortPlan& plan, Lab* lab,
           const EmulatorOptions& options);

  void start();
  // Its methods are for errands, once it has started.
  Worker& worker() noexcept { return *worker_; }
  Resources& resources() noexcept { return resources_; }

  // Adds what the ports have counted to a result that has the directions, and judges it. For any thread.
  void judge(RunResult& result, const Topology& topology);
  // Closes the ports, and counts what the links still hold as in flight. Call it once.
  RunResult stop(const Topology& topology, Time began);

 private:
  void open_ports(std::vector<Route>& routes, Lab* lab, const Topology& topology);
  std::unique_ptr<Port> open_port(const PortPlan::NamedPort& named);
  Shift shift() const;

  const PortPlan& plan_;
  EmulatorOptions options_;
  std::vector<Route> routes_;
  Resources resources_;
  std::vector<std::unique_ptr<Port>> ports_;  // those of the plan, and then the lab's
  std::unique_ptr<Worker> worker_;
  std::optional<Crew> crew_;
};

}  // namespace linksmith
