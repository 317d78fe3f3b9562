// All that `run` has going: a topology's lab, its emulator, its journal, and the ways to watch and change it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "core/rpc/registry.h"
#include "core/rpc/server.h"
#include "runtime/control/control_extension.h"
#include "runtime/control/live_captures.h"
#include "runtime/control/metrics_server.h"
#include "runtime/control/monitor.h"
#include "runtime/journal/journal.h"

namespace linksmith::inline control {

struct NetworkOptions {
  EmulatorOptions emulator;
  JournalOptions journal;
  std::optional<std::string> name;
  std::optional<std::filesystem::path> logs;  // of the nodes' start commands
  std::optional<Placed<std::string>> metrics;
  std::function<Topology()> reread;
  // Has the lab to itself before the emulator starts, and may throw. It must carry the lab's traffic with
  // workers of its own while it calls `start_services`.
  std::function<void(Lab& lab, Emulator& emulator, const std::function<void()>& start_services)> examine;
  ControlExtensionMaker extension;
};

class RunningNetwork : Immovable {
 public:
  // Returns when the network is ready. The process must have no other thread. Whatever it throws, nothing is
  // left.
  RunningNetwork(Topology topology, const NetworkOptions& options);

  std::string name() const { return registration_.name(); }
  Time began() const noexcept { return links_.began(); }
  // What the user should know of it: warnings, and where things are.
  std::vector<std::string> warnings() const;
  std::vector<std::string> whereabouts() const;
  // Of start commands that have failed so far.
  std::vector<std::string> service_warnings() { return lab_ ? lab_->warnings() : std::vector<std::string>{}; }
  // A child of this process that is not the user's; 0 if there is none.
  pid_t own_child() const noexcept { return lab_ ? lab_->process() : 0; }

  // Call it often. False once a client has asked it to stop, or its lab is gone.
  bool goes_on(Time now);
  // Call it often too. Returns what has happened to the ports' carriers since.
  std::vector<std::string> news(Time now) { return emulator_.carriers().tick(now); }
  LiveStats stats() { return monitor_.stats(); }

  // Call it once.
  RunResult stop();
  // After that: whether there is a lab, and nothing that the user ran can have crossed it.
  bool was_bypassed(const RunResult& result) const;
  // As it started, with the mtus that the ports gave.
  const Topology& topology() const noexcept { return topology_; }

 private:
  Topology topology_;
  PortPlan ports_;
  WorkerPlan workers_;
  JournalOptions journal_options_;
  Registration registration_;
  LabPlan lab_plan_;
  std::unique_ptr<MetricsServer> idle_metrics_;  // takes its port before anything is made
  std::unique_ptr<Lab> lab_;
  Journal journal_;
  Emulator emulator_;
  LiveLinks links_;
  Monitor monitor_;
  std::atomic<bool> stop_asked_ = false;
  std::atomic<bool> entered_ = false;
  Time next_service_check_{};
  // These need the worker, and so go before it.
  std::optional<LiveCaptures> captures_;
  std::unique_ptr<ControlExtension> extension_;
  std::optional<RpcServer> server_;
  std::unique_ptr<MetricsServer> metrics_;
};

}  // namespace linksmith::inline control
