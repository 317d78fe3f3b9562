// Tracks connections through the functions, in production or in the shadow, from the frames that enter and
// leave them. A frame is recognised by the fields that a NAT does not change, which links its translated
// addresses to its connection.
#pragma once

#include <functional>
#include <unordered_map>

#include "tools/shadow/flow.h"
#include "tools/shadow/shadow_setup.h"

namespace linksmith::shadow {

class Tracker {
 public:
  // Creates the connection for a frame that belongs to no known one. The result's `flow` may be null.
  using FlowFactory = std::function<FlowDirection(const Packet&, std::optional<FunctionId> origin)>;

  Tracker(const ShadowSetup& setup, Deployment deployment, FlowFactory open)
      : setup_(setup), deployment_(deployment), open_(std::move(open)) {}

  // Looks up a packet's connection by its addresses and ports alone, without changing any state.
  FlowDirection peek(const Packet& packet) const;

  // These track a frame that enters or leaves a function. The result's `flow` is null if the frame has no
  // connection. Pass `known` if the caller already knows the connection.
  FlowDirection reach(InterfaceId iface, const Packet& packet, bool from_outside, Time now,
                      FlowDirection known = {});
  FlowDirection leave(InterfaceId iface, const Packet& packet, bool to_outside, Time now);

  // The clones have production's NAT state, and so translate its connections to the same addresses.
  void inherit(const Tracker& production) { bindings_ = production.bindings_; }
  // Inherits a connection that a proxy accepted before its snapshot; the clone may still connect upstream.
  void inherit_taken(const FlowRef& flow);
  // Forgets retired connections, and the frames that were seen before the previous sweep.
  void sweep();

 private:
  enum class Role : std::uint8_t { none, opening, request, answer, reply };

  struct Binding {
    FlowDirection way;
    std::optional<std::uint32_t> first_sequence{};
  };

  // A tracked frame that is inside a function, between two functions, or outside them.
  struct Trace {
    FlowDirection way;
    Role role = Role::none;
    std::uint32_t round = 0;
    Path path{};
    FlowKey key{};
    std::uint32_t sequence = 0;
    std::uint64_t order = 0;
  };
  // Where a tracked frame is: a FunctionId, `outside`, or a value from link_location().
  using Location = std::uint64_t;
  static constexpr Location outside = 0x1'0000;
  using Traces = std::unordered_multimap<std::uint64_t, Trace>;

  const FunctionInterface& iface_at(InterfaceId iface) const {
    return (deployment_ == Deployment::production ? setup_.production : setup_.shadow).ifaces[iface];
  }
  Location link_location(InterfaceId iface, const Packet& packet) const;
  FlowProgress& progress_of(const Trace& trace) const { return trace.way.flow->in(deployment_); }
  static Reach& reach_of(FlowProgress& progress, Role role) {
    return role == Role::opening   ? progress.opening
           : role == Role::request ? progress.request
           : role == Role::answer  ? progress.answer
                                   : progress.reply;
  }

  void bind(const Packet& packet, const FlowDirection& way);
  // Starts tracking a frame that one of the connection's ends has sent.
  Trace begin_trace(const FlowDirection& way, const Packet& packet) const;
  void keep_trace(Trace trace, Location location, const Packet& packet);
  std::optional<Trace> take_trace(Location location, const Packet& packet,
                                  const std::function<bool(const Trace&)>& fits);
  void advance(const Trace& trace, Reach::Place place, Time now) const;

  // Attributes a frame that leaves a function but was not seen to enter it.
  Trace account_for(FunctionId function, const Packet& packet, Time now);
  std::optional<Trace> continue_altered(FunctionId function, const Packet& packet) const;
  void note_own_answer(FunctionId function, const FlowRef& flow, const Packet& packet, Time now);
  FlowRef find_passed_on(FunctionId function, const Packet& packet, Time now);

  const ShadowSetup& setup_;
  Deployment deployment_;
  FlowFactory open_;
  std::unordered_map<FlowKey, Binding, HashKey> bindings_;
  std::array<Traces, 2> traces_;  // two generations, the newer first
  std::uint64_t trace_count_ = 0;
  std::vector<FlowRef> taken_;  // accepted by a function, which may still connect upstream
};

}  // namespace linksmith::shadow
