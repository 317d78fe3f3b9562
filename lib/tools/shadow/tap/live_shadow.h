// A running network's side of `linksmith shadow`: what it tells the shadow, and the gates and snapshots that
// it keeps for as long as that stays connected. docs/control.md gives the methods.
#pragma once

#include <future>
#include <memory>
#include <string>
#include <vector>

#include "core/rpc/protocol.h"
#include "runtime/control/control_extension.h"
#include "runtime/emulator/worker_set.h"
#include "runtime/lab/lab.h"

namespace linksmith::shadow::inline tap {

struct CloneOptions;

class LiveShadow final : public ControlExtension {
 public:
  // A ControlExtensionMaker.
  static std::unique_ptr<ControlExtension> make(WorkerSet& workers, const LabPlan& plan, Lab* lab);

  LiveShadow(WorkerSet& worker_set, const LabPlan& plan, Lab* lab);
  ~LiveShadow() override;

  void add_methods(RpcMethods& methods) override;
  // Waits until the last shadow has been cleared away. Returns what the shadows have done to the traffic.
  std::vector<std::string> finish() override;

 private:
  struct Visit;

  // Starts to mirror. The caller gets the mirrors, and then each machine's files, which are still empty.
  Json attach(const std::vector<std::string>& functions, const std::string& folder, Caller& caller);
  // Starts to fill those files.
  void clone(const CloneOptions& options, const Caller& caller);
  // Throws if the cloning has failed.
  Json progress(const Caller& caller);
  Visit& visit_of(const Caller& caller) const;
  void end(Visit* visit);

  WorkerSet& worker_set_;
  const LabPlan& plan_;
  Lab* lab_;
  Visit* visit_ = nullptr;
  std::uint64_t held_frames_ = 0;
  Duration longest_hold_{};
  std::future<void> ending_;  // a snapshot that is given up may take seconds to run out
};

}  // namespace linksmith::shadow::inline tap
