// What clients can ask of a running network. docs/control.md gives each method.
#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "engine/live_captures.h"
#include "engine/live_shadow.h"
#include "engine/monitor.h"
#include "rpc/protocol.h"

namespace linksmith {

// All must outlive the methods.
struct Controls {
  std::string name;
  const Topology& topology;  // as it started
  // Reads its file again, as the command line would have it.
  std::function<Topology()> reread;
  LiveLinks& links;
  Monitor& monitor;
  LiveCaptures& captures;
  LiveShadow& shadow;
  Lab* lab;  // null if there is none
  std::atomic<bool>& stop_asked;
  std::atomic<bool>& entered;  // whether any client has entered a node
};

RpcMethods control_methods(const Controls& controls);

}  // namespace linksmith
