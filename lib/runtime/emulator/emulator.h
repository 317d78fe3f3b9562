// Runs a topology: opens its ports and its lab's interfaces, and runs the workers that forward between them.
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
  std::optional<LatenessRule> lateness = LatenessRule{};  // nullopt: the caller judges lateness
  bool verbose = false;
  std::optional<Duration> probe_interval{};                              // if set, probes every direction
  std::function<void(std::string_view)> tell = [](std::string_view) {};  // progress messages
  // Set when many labs share a machine. The workers then never spin, and little memory is prefaulted.
  bool shares_machine = false;
  unsigned lab_ring_slots = default_ring_slots;
};

// Forwards from start() until stop(). `lab` and the taps of `settings` must outlive it.
class Emulator {
 public:
  // `lab` is null if there is none. Waits up to link_up_timeout for the NICs' links to come up.
  Emulator(const Topology& topology, std::vector<DirectionSettings> settings, const PortPlan& plan,
           const WorkerPlan& workers, Lab* lab, const EmulatorOptions& options);
  ~Emulator();

  void start();
  WorkerSet& worker_set() noexcept { return *worker_set_; }
  const PortPlan& port_plan() const noexcept { return plan_; }
  const WorkerPlan& workers() const noexcept { return workers_; }
  // The injector of the direction's worker; null unless `probe_interval` is set.
  ProbeInjector* probe_injector(std::uint32_t direction) noexcept {
    return probe_injectors_.empty() ? nullptr : &probe_injectors_[workers_.worker_of(direction)];
  }
  Resources& resources() noexcept { return resources_; }
  CarrierWatch& carriers() noexcept { return *carriers_; }
  // Warnings for the user about the ports and workers.
  const std::vector<std::string>& warnings() const noexcept { return warnings_; }

  struct Plans {
    PortPlan ports;
    WorkerPlan workers;
    std::vector<Endpoint> rx_endpoints;
  };
  // The plans with the links that `topology` has more. Throws an Error if one does not fit the ports.
  Plans plan_for(const Topology& topology) const;
  // Starts the directions of those links, with the settings that they have in `all`. They get no frames until
  // set_receiving(). No other thread may use the emulator meanwhile.
  void add_links(Plans plans, const Topology& topology, std::vector<DirectionSettings> all);
  // Says whether the frames of a VLAN link's direction come to it. Any one thread may call this.
  void set_receiving(const Topology& topology, std::uint32_t direction, bool receives) noexcept;

  // Makes temporary workers on the same ports and memory, which leave no trace in the run's counters,
  // journal, patterns or random streams. Call it before start(). `topology` may differ only in its events.
  std::unique_ptr<WorkerSet> make_scratch_workers(const Topology& topology);
  std::vector<ThreadConfig> thread_configs(const WorkerSet& worker_set) const;
  bool is_lab_backlogged() const noexcept;
  // The total number of frames that the ports dropped on receive.
  std::uint64_t missed() const { return frames_missed_by(ports_); }
  // Drains the ports, and excludes their losses so far from the result. Call it only while no worker runs.
  void discard_waiting() noexcept;

  // Reads the ports' drop counters for judge(). Call it about once a second, since they may wrap. Any thread
  // may call count_losses() and judge(), but only one at a time.
  void count_losses() noexcept;
  // Adds the port counters and probe results to `result`, which must already hold the directions, and decides
  // whether the run is valid.
  void judge(RunResult& result, const Topology& topology);
  // Stops the workers and closes the ports. Frames still in the links count as in flight. Call it once.
  RunResult stop(const Topology& topology, Time began);

 private:
  void open_ports(Lab* lab);
  void join(const Topology& topology, std::span<Route> routes) const;
  void start_ports(const Topology& topology);
  // The ports from which a worker receives.
  std::vector<Port*> ports_of(std::uint32_t worker) const;
  void add_port_figures(RunResult& result);
  void add_probe_figures(RunResult& result);
  void judge_waits(RunResult& result, Duration allowed) const;

  PortPlan plan_;
  WorkerPlan workers_;
  EmulatorOptions options_;
  std::vector<Route> routes_;
  Resources resources_;
  std::vector<std::unique_ptr<Port>> ports_;  // the plan's ports, then one lab port per worker
  std::vector<Endpoint> rx_endpoints_;        // by direction; `port` is null for a lab interface
  std::vector<LossTally> losses_;             // by port
  std::optional<CarrierWatch> carriers_;
  std::vector<std::string> warnings_;
  std::vector<WorkerResult> worker_results_;
  std::unique_ptr<WorkerSet> worker_set_;
  std::deque<ProbeInjector> probe_injectors_;
};

}  // namespace linksmith::inline emulator
