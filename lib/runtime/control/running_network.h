// Owns the parts of `linksmith run`: the lab, the emulator, the journal, and the control and metrics servers.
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
  std::optional<std::filesystem::path> logs;  // the folder for the output of the nodes' start commands
  std::optional<Placed<std::string>> metrics;
  std::function<Topology()> reread;
  // A hook with exclusive use of the lab before the emulator starts; it may throw. While it calls
  // `start_services`, it must forward the lab's traffic with its own workers.
  std::function<void(Lab& lab, Emulator& emulator, const std::function<void()>& start_services)> examine;
  ControlExtensionMaker extension;
};

class RunningNetwork : Immovable {
 public:
  // Returns when the network is ready. The process must be single-threaded. If the constructor throws, it
  // leaves nothing behind.
  RunningNetwork(Topology topology, const NetworkOptions& options);

  std::string name() const { return registration_.name(); }
  Time began() const noexcept { return links_.began(); }
  // Start-up messages for the user: warnings, and the locations of the logs and metrics.
  std::vector<std::string> warnings() const;
  std::vector<std::string> output_locations() const;
  // One warning for each start command that has failed so far.
  std::vector<std::string> service_warnings() { return lab_ ? lab_->warnings() : std::vector<std::string>{}; }
  // The PID of the lab's process, a child that is not part of the user's command. 0 if there is no lab.
  pid_t own_child() const noexcept { return lab_ ? lab_->process() : 0; }

  // Call it often. Returns false once a client has asked for a stop, or the lab has died.
  bool keep_running(Time now);
  // Call this often too. Returns the ports' carrier changes since the last call.
  std::vector<std::string> news(Time now) { return emulator_.carriers().tick(now); }
  LiveStats stats() { return monitor_.stats(); }

  // Call it once.
  RunResult stop();
  // Call after stop(). Whether the network has a lab that none of the user's traffic can have crossed.
  bool was_bypassed(const RunResult& result) const;
  // The topology at the start, with the ports' MTUs filled in.
  const Topology& topology() const noexcept { return topology_; }

 private:
  Topology topology_;
  PortPlan ports_;
  WorkerPlan workers_;
  JournalOptions journal_options_;
  Registration registration_;
  LabPlan lab_plan_;
  std::unique_ptr<MetricsServer> idle_metrics_;  // binds early, so that a port in use fails fast
  std::unique_ptr<Lab> lab_;
  Journal journal_;
  Emulator emulator_;
  LiveLinks links_;
  Monitor monitor_;
  std::atomic<bool> stop_asked_ = false;
  std::atomic<bool> entered_ = false;
  Time next_service_check_{};
  // These use the workers, so they are declared last and destroyed first.
  std::optional<LiveCaptures> captures_;
  std::unique_ptr<ControlExtension> extension_;
  std::optional<RpcServer> server_;
  std::unique_ptr<MetricsServer> metrics_;
};

}  // namespace linksmith::inline control
