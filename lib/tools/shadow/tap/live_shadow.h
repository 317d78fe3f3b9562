// Production's side of `linksmith shadow`: the RPC methods that a shadow calls, and the gates and snapshots
// that exist while it stays connected. docs/control.md describes the methods.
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
  // Waits until the last shadow is cleaned up. Returns a warning if shadows held any of production's frames.
  std::vector<std::string> finish() override;

 private:
  struct AttachedShadow;

  // Starts mirroring. The caller receives the mirror rings, then each machine's snapshot files, still empty.
  Json attach(const std::vector<std::string>& functions, const std::string& folder, Caller& caller);
  // Starts writing the snapshots to those files.
  void clone(const CloneOptions& options, const Caller& caller);
  // Throws if the cloning has failed.
  Json progress(const Caller& caller);
  AttachedShadow& attached_shadow_of(const Caller& caller) const;
  void end(AttachedShadow* attached);

  WorkerSet& worker_set_;
  const LabPlan& plan_;
  Lab* lab_;
  AttachedShadow* attached_ = nullptr;
  std::uint64_t held_frames_ = 0;
  Duration longest_hold_{};
  std::future<void> ending_;  // an aborted snapshot may take seconds to drain
};

}  // namespace linksmith::shadow::inline tap
