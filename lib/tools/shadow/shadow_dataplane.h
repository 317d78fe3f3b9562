// Moves the shadow's frames: into the clones, between them, and out of them. A frame that leaves for the
// outside goes no further than this class.
#pragma once

#include "tools/shadow/connection_table.h"
#include "tools/shadow/inner_links.h"
#include "tools/shadow/neighbours.h"
#include "tools/shadow/policy_checker.h"
#include "tools/shadow/replayer.h"
#include "tools/shadow/tracker.h"

namespace linksmith::shadow {

// Sends a frame to a function in the shadow. Returns false on failure.
using FrameSender = std::function<bool(InterfaceId, Bytes)>;

class ShadowDataplane : Immovable {
 public:
  // `clock` is the shadow's time, which the caller advances. All references must outlive this object.
  ShadowDataplane(ShadowSetup& setup, FrameSender deliver, ConnectionTable& flows, PolicyChecker& checker,
                  const Time& clock);

  // These copy production's tracking state at the time of cloning.
  void inherit(const Tracker& production) { tracker_.inherit(production); }
  void inherit_taken(const FlowRef& flow) { tracker_.inherit_taken(flow); }
  void give_copy(InterfaceId iface, Bytes frame);

  // These take frames that entered production at an edge interface.
  void learn(InterfaceId edge, Bytes frame) { neighbours_.learn(edge, frame); }
  void replay(InterfaceId edge, const Packet& packet, const FlowDirection& way);
  void replay_alone(InterfaceId edge, Bytes frame) { inject(edge, frame, {}); }
  // Call after each production frame of a mirrored connection. Simulates the client if a function answered.
  void take_over_if_taken(const FlowRef& flow);

  FlowRef call(Flow flow, InterfaceId edge);

  // In take() and advance(), `now` is the machine's time and not the shadow's.
  void take(InterfaceId from, Bytes frame, Time now);
  // Returns when the next frame is due between clones.
  Time advance(Time now);

  void sweep() { tracker_.sweep(); }
  void forget(const Flow& flow) { replayer_.withdraw(flow); }

  bool is_idle() const noexcept { return replayer_.is_idle() && simulated_hosts_.is_idle(); }
  const SimulatedHosts& hosts() const noexcept { return simulated_hosts_; }
  std::uint32_t least_mtu() const noexcept { return mtu_; }
  std::uint64_t undelivered() const noexcept { return undelivered_; }

 private:
  void inject(InterfaceId edge, Bytes frame, const FlowDirection& way);
  void deliver(InterfaceId iface, Bytes frame, bool from_outside, const FlowDirection& known);
  void let_out(InterfaceId edge, const Packet& packet, const FlowDirection& way);
  void observe(const FlowDirection& way, const Packet& packet, InterfaceId iface, bool leaves);

  ShadowSetup& setup_;
  FrameSender deliver_;
  ConnectionTable& flows_;
  PolicyChecker& checker_;
  const Time& clock_;
  std::uint32_t mtu_;
  Tracker tracker_;
  Neighbours neighbours_{setup_};
  InnerLinks links_;
  Replayer replayer_;
  SimulatedHosts simulated_hosts_;
  Time next_turn_{};
  std::uint64_t undelivered_ = 0;
};

}  // namespace linksmith::shadow
