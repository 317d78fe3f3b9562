// Lets a tool, such as `shadow`, add its own control methods to a running network.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/rpc/protocol.h"
#include "runtime/emulator/worker_set.h"
#include "runtime/lab/lab.h"

namespace linksmith::inline control {

// An extension exists while the workers run. Its methods are called on the control thread.
class ControlExtension : Immovable {
 public:
  virtual ~ControlExtension() = default;

  virtual void add_methods(RpcMethods& methods) = 0;
  // Called after the last client has disconnected. Returns warnings for the run's result.
  virtual std::vector<std::string> finish() = 0;
};

// `lab` is null if the network has none.
using ControlExtensionMaker =
    std::function<std::unique_ptr<ControlExtension>(WorkerSet& workers, const LabPlan& plan, Lab* lab)>;

}  // namespace linksmith::inline control
