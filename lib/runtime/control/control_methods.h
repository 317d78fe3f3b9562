// The RPC methods that a running network offers its clients. docs/control.md describes each one.
#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "core/rpc/protocol.h"
#include "runtime/control/live_captures.h"
#include "runtime/control/monitor.h"
#include "runtime/lab/lab.h"

namespace linksmith::inline control {

// Everything referred to here must outlive the methods.
struct Controls {
  std::string name;
  const Topology& topology;  // as it started
  // Reads the topology file again, and applies the command line's options to it.
  std::function<Topology()> reread;
  LiveLinks& links;
  Monitor& monitor;
  LiveCaptures& captures;
  Lab* lab;  // null if there is none
  std::atomic<bool>& stop_asked;
  std::atomic<bool>& entered;  // whether any client has entered a node
};

RpcMethods control_methods(const Controls& controls);

}  // namespace linksmith::inline control
