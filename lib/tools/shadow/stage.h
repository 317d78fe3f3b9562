// The shadow's side: what goes into the clones, what passes between them, and what comes out. A frame that
// leaves for the outside ends here.
#pragma once

#include "tools/shadow/flow_book.h"
#include "tools/shadow/inner_links.h"
#include "tools/shadow/neighbours.h"
#include "tools/shadow/replayer.h"
#include "tools/shadow/resolver.h"
#include "tools/shadow/tracker.h"

namespace linksmith::shadow {

// Gives a frame to a function in the shadow. False if it could not.
using Courier = std::function<bool(PlugId, Bytes)>;

class Stage : Immovable {
 public:
  // `clock` is the shadow's time, which the caller moves. All must outlive it.
  Stage(Scene& scene, Courier deliver, FlowBook& flows, Resolver& resolver, const Time& clock);

  // At the clone.
  void inherit(const Tracker& production) { tracker_.inherit(production); }
  void inherit_taken(const FlowRef& flow) { tracker_.inherit_taken(flow); }
  void give_copy(PlugId plug, Bytes frame);

  // Of what has reached production at a door.
  void learn(PlugId door, Bytes frame) { neighbours_.learn(door, frame); }
  void replay(PlugId door, const Packet& packet, const Way& way);
  void replay_alone(PlugId door, Bytes frame) { inject(door, frame, {}); }
  // After each frame of a mirrored flow in production.
  void take_over_if_taken(const FlowRef& flow);

  FlowRef call(Flow flow, PlugId door);

  // `now` is the machine's time in both.
  void take(PlugId from, Bytes frame, Time now);
  // Returns when it next has a frame to pass on.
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
