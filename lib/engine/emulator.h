// A worker that runs a topology between its ports and its lab.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "dataplane/crew.h"
#include "dataplane/trickle.h"
#include "engine/port_plan.h"
#include "engine/resources.h"
#include "lab/lab.h"

namespace linksmith {

struct EmulatorOptions {
  Polling polling = Polling::automatic;
  Duration max_lateness = default_max_lateness;
  bool verbose = false;
  std::optional<Duration> probe_interval{};  // for a trickle of probes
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
  // Null unless it probes its directions.
  Trickle* trickle() noexcept { return trickle_.get(); }
  Resources& resources() noexcept { return resources_; }

  // Before start(): another worker on the same ports and memory, which leaves no trace in the accounts, the
  // journal, the patterns or the random streams. `topology` differs only in its events.
  std::unique_ptr<Worker> make_understudy(const Topology& topology);
  Shift shift_for(Worker& worker) const;
  bool is_lab_crowded() const noexcept { return ports_.back()->crowded(); }
  // The frames that the ports have lost, so far.
  std::uint64_t missed();
  // Empties the ports, and leaves what they have lost so far out of the result. For when no worker runs.
  void discard_waiting() noexcept;

  // Adds what the ports have counted and the probes have shown to a result that has the directions, and
  // judges it. For any thread.
  void judge(RunResult& result, const Topology& topology);
  // Closes the ports, and counts what the links still hold as in flight. Call it once.
  RunResult stop(const Topology& topology, Time began);

 private:
  void add_probe_figures(RunResult& result);
  void open_ports(Lab* lab, const Topology& topology);

  const PortPlan& plan_;
  EmulatorOptions options_;
  std::vector<Route> routes_;
  Resources resources_;
  std::vector<std::unique_ptr<Port>> ports_;  // those of the plan, and then the lab's
  std::vector<Endpoint> inlets_;              // by direction
  std::vector<std::uint64_t> missed_before_;
  std::unique_ptr<Worker> worker_;
  std::unique_ptr<Trickle> trickle_;
  std::optional<Crew> crew_;
};

}  // namespace linksmith
