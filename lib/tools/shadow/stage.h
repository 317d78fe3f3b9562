// Moves the shadow's frames: into the clones, between them, and out of them. A frame that leaves for the
// outside goes no further than this class.
#pragma once

#include "tools/shadow/flow_book.h"
#include "tools/shadow/inner_links.h"
#include "tools/shadow/neighbours.h"
#include "tools/shadow/replayer.h"
#include "tools/shadow/resolver.h"
#include "tools/shadow/tracker.h"

namespace linksmith::shadow {

// Sends a frame to a function in the shadow. Returns false on failure.
using Courier = std::function<bool(PlugId, Bytes)>;

class Stage : Immovable {
 public:
  // `clock` is the shadow's time, which the caller advances. All references must outlive this object.
  Stage(Scene& scene, Courier deliver, FlowBook& flows, Resolver& resolver, const Time& clock);

  // These copy production's tracking state at the time of cloning.
  void inherit(const Tracker& production) { tracker_.inherit(production); }
  void inherit_taken(const FlowRef& flow) { tracker_.inherit_taken(flow); }
  void give_copy(PlugId plug, Bytes frame);

  // These take frames that entered production at an edge interface.
  void learn(PlugId door, Bytes frame) { neighbours_.learn(door, frame); }
  void replay(PlugId door, const Packet& packet, const Way& way);
  void replay_alone(PlugId door, Bytes frame) { inject(door, frame, {}); }
  // Call after each production frame of a mirrored connection. Simulates the client if a function answered.
  void take_over_if_taken(const FlowRef& flow);

  FlowRef call(Flow flow, PlugId door);

  // In take() and advance(), `now` is the machine's time and not the shadow's.
  void take(PlugId from, Bytes frame, Time now);
  // Returns when the next frame is due between clones.
  Time advance(Time now);

  void sweep() { tracker_.sweep(); }
  void forget(const Flow& flow) { replayer_.withdraw(flow); }

  bool is_idle() const noexcept { return replayer_.is_idle() && simulated_hosts_.is_idle(); }
  const SimulatedHosts& hosts() const noexcept { return simulated_hosts_; }
  std::uint32_t least_mtu() const noexcept { return mtu_; }
  std::uint64_t undelivered() const noexcept { return undelivered_; }

 private:
  void inject(PlugId door, Bytes frame, const Way& way);
  void deliver(PlugId plug, Bytes frame, bool from_outside, const Way& known);
  void let_out(PlugId door, const Packet& packet, const Way& way);
  void observe(const Way& way, const Packet& packet, PlugId plug, bool leaves);

  Scene& scene_;
  Courier deliver_;
  FlowBook& flows_;
  Resolver& resolver_;
  const Time& clock_;
  std::uint32_t mtu_;
  Tracker tracker_;
  Neighbours neighbours_{scene_};
  InnerLinks links_;
  Replayer replayer_;
  SimulatedHosts simulated_hosts_;
  Time next_turn_{};
  std::uint64_t undelivered_ = 0;
};

}  // namespace linksmith::shadow
