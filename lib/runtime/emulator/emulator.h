// The workers that run a topology between its ports and its lab.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "io/port/lab_port.h"
#include "io/port/thread_pool.h"
#include "io/worker/probe_injector.h"
#include "model/result/lateness.h"
#include "runtime/emulator/carrier_watch.h"
#include "runtime/emulator/loss_tally.h"
#include "runtime/emulator/port_plan.h"
#include "runtime/emulator/resources.h"
#include "runtime/lab/lab.h"

namespace linksmith::inline emulator {

struct EmulatorOptions {
  Polling polling = Polling::automatic;
  std::optional<LatenessRule> lateness = LatenessRule{};  // nothing leaves that to the caller
  bool verbose = false;
  std::optional<Duration> probe_interval{};                              // for a probe_injector of probes
  std::function<void(std::string_view)> tell = [](std::string_view) {};  // what it waits for
  // For one of many labs on a machine. Its workers never spin, and it touches little memory beforehand.
  bool shares_machine = false;
  unsigned lab_ring_slots = usual_ring_slots;
};

// Forwards from start() until stop(). The plans, `lab` and the taps of `settings` must outlive it.
class Emulator {
 public:
  // `lab` is null if there is none. Waits a while for the NICs' links to come up.
  Emulator(const Topology& topology, std::vector<DirectionSettings> settings, const PortPlan& plan,
           const WorkerPlan& workers, Lab* lab, const EmulatorOptions& options);
  ~Emulator();

  void start();
  WorkerSet& worker_set() noexcept { return *worker_set_; }
  const WorkerPlan& workers() const noexcept { return workers_; }
  // That of the direction's worker. Null unless it probes its directions.
  ProbeInjector* probe_injector(std::uint32_t direction) noexcept {
    return probe_injectors_.empty() ? nullptr : &probe_injectors_[workers_.worker_of[direction]];
  }
  Resources& resources() noexcept { return resources_; }
  CarrierWatch& carriers() noexcept { return *carriers_; }
  // What the user should know of its ports and workers.
  const std::vector<std::string>& warnings() const noexcept { return warnings_; }

  // Before start(): another worker_set on the same ports and memory, which leaves no trace in the accounts,
  // the journal, the patterns or the random streams. `topology` differs only in its events.
  std::unique_ptr<WorkerSet> make_scratch_workers(const Topology& topology);
  std::vector<ThreadConfig> thread_configs(const WorkerSet& worker_set) const;
  bool is_lab_crowded() const noexcept;
  // The frames that the ports have lost, so far.
  std::uint64_t missed() const { return frames_missed_by(ports_); }
  // Empties the ports, and leaves what they have lost so far out of the result. For when no worker runs.
  void discard_waiting() noexcept;

  // Reads the ports' counters, for judge(). Call it every second or so, since they may wrap. These two are
  // for any one thread at a time.
  void count_losses() noexcept;
  // Adds what the ports have counted and the probes have shown to a result that has the directions, and
  // judges it.
  void judge(RunResult& result, const Topology& topology);
  // Closes the ports, and counts what the links still hold as in flight. Call it once.
  RunResult stop(const Topology& topology, Time began);

 private:
  void open_ports(Lab* lab);
  void join(const Topology& topology, std::span<Route> routes) const;
  void start_ports(const Topology& topology);
  // By a worker's number, the ports at which it receives.
  std::vector<Port*> ports_of(std::uint32_t worker) const;
  void add_port_figures(RunResult& result);
  void add_probe_figures(RunResult& result);
  void judge_waits(RunResult& result, Duration allowed) const;

  const PortPlan& plan_;
  const WorkerPlan& workers_;
  EmulatorOptions options_;
  std::vector<Route> routes_;
  Resources resources_;
  std::vector<std::unique_ptr<Port>> ports_;  // those of the plan, and then the lab's, one for each worker
  std::vector<Endpoint> inlets_;              // by direction; without a port where it comes from the lab
  std::vector<LossTally> losses_;             // by port
  std::optional<CarrierWatch> carriers_;
  std::vector<std::string> warnings_;
  std::vector<WorkerResult> placings_;
  std::unique_ptr<WorkerSet> worker_set_;
  std::deque<ProbeInjector> probe_injectors_;
};

}  // namespace linksmith::inline emulator
