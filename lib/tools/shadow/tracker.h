// Follows flows through the functions, in production or in the shadow. It sees only the frames that reach and
// leave them. A frame is known again by what a NAT leaves alone, and so ties its new addresses to its flow.
#pragma once

#include <functional>
#include <unordered_map>

#include "tools/shadow/flow.h"
#include "tools/shadow/scene.h"

namespace linksmith::shadow {

class Tracker {
 public:
  // Makes the flow for a frame that has none. The way may have none.
  using Opener = std::function<Way(const Packet&, std::optional<FunctionId> origin)>;

  Tracker(const Scene& scene, World world, Opener open)
      : scene_(scene), world_(world), open_(std::move(open)) {}

  // The flow that a frame is about to be found to have, if its addresses say so.
  Way peek(const Packet& packet) const;

  // These give a way without a flow if the frame has none. `known` is for a frame whose flow the caller
  // knows.
  Way reach(PlugId plug, const Packet& packet, bool from_outside, Time now, Way known = {});
  Way leave(PlugId plug, const Packet& packet, bool to_outside, Time now);

  // The clones have the state that production had, and so give its flows the same addresses.
  void inherit(const Tracker& production) { bindings_ = production.bindings_; }
  // Likewise a connection that a proxy took before its snapshot point: its clone may yet pass that on.
  void inherit_taken(const FlowRef& flow);
  // Forgets retired flows, and the frames that came before the last call.
  void sweep();

 private:
  enum class Role : std::uint8_t { none, opening, request, answer, reply };

  struct Binding {
    Way way;
    std::optional<std::uint32_t> first_sequence{};
  };

  // A frame that is inside a function, between two, or gone outside.
  struct Trace {
    Way way;
    Role role = Role::none;
    std::uint32_t round = 0;
    Path path{};
    FlowKey key{};
    std::uint32_t sequence = 0;
    std::uint64_t order = 0;
  };
  // A function's number, this, or what link_spot() gives.
  using Spot = std::uint64_t;
  static constexpr Spot outside = 0x1'0000;
  using Traces = std::unordered_multimap<std::uint64_t, Trace>;

  const Plug& plug_at(PlugId plug) const {
    return (world_ == World::production ? scene_.production : scene_.shadow).plugs[plug];
  }
  Spot link_spot(PlugId plug, const Packet& packet) const;
  Trail& trail_of(const Trace& trace) const { return trace.way.flow->in(world_); }
  static Reach& reach_of(Trail& trail, Role role) {
    return role == Role::opening   ? trail.opening
           : role == Role::request ? trail.request
           : role == Role::answer  ? trail.answer
                                   : trail.reply;
  }

  void bind(const Packet& packet, const Way& way);
  // For a frame that the flow's own end has sent.
  Trace begin_trace(const Way& way, const Packet& packet) const;
  void keep_trace(Trace trace, Spot spot, const Packet& packet);
  std::optional<Trace> take_trace(Spot spot, const Packet& packet,
                                  const std::function<bool(const Trace&)>& fits);
  void advance(const Trace& trace, Reach::Place place, Time now) const;

  // For a frame that leaves a function and was not seen to go in.
  Trace account_for(FunctionId function, const Packet& packet, Time now);
  std::optional<Trace> continue_altered(FunctionId function, const Packet& packet) const;
  void note_own_answer(FunctionId function, const FlowRef& flow, const Packet& packet, Time now);
  FlowRef find_passed_on(FunctionId function, const Packet& packet, Time now);

  const Scene& scene_;
  World world_;
  Opener open_;
  std::unordered_map<FlowKey, Binding, HashKey> bindings_;
  std::array<Traces, 2> traces_;  // the newer first
  std::uint64_t trace_count_ = 0;
  std::vector<FlowRef> taken_;  // by a function, which may yet pass them on
};

}  // namespace linksmith::shadow
