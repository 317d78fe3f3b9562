// A flow, and how far it has come in production and in the shadow.
#pragma once

#include <memory>

#include "tools/shadow/mix.h"
#include "tools/shadow/wiring.h"

namespace linksmith::shadow {

enum class World : std::uint8_t { production, shadow };

// The furthest that the frames of one kind have come.
struct Reach {
  enum class Place : std::uint8_t { nowhere, inside, on_link, out };

  bool seen() const noexcept { return place != Place::nowhere; }
  bool is_out() const noexcept { return place == Place::out; }
  bool is_inside(FunctionId function) const noexcept {
    return place == Place::inside && path.back() == function;
  }

  Path path;
  Place place = Place::nowhere;  // after the path's last function, or in it
};

struct Rewrite {
  FunctionId function;
  FlowKey key;  // as it left there
};

struct Trail {
  // A flow is followed by its first frames: TCP's SYN, the first data, and what comes back.
  Reach opening;
  Reach request;
  Reach answer;
  std::optional<std::uint32_t> request_sequence;
  std::uint32_t round = 0;  // frames that came in during an earlier one move nothing
  std::vector<Rewrite> rewrites;

  // A function that has answered the flow itself, as a proxy does.
  std::optional<FunctionId> taker;
  Path earlier_takers;
  Path path_to_taker;
  Reach reply;             // the first taker's, on its way back
  bool passed_on = false;  // it has opened a connection for the flow, which the reaches now follow
  bool served = false;
  bool denied = false;  // with an HTTP error
  bool closed = false;
  bool ambiguous = false;  // the connection that it opened may be another flow's
  bool has_twin = false;   // likewise, but that flow is just like it

  bool accepted = false;  // by a host outside
  bool refused = false;

  // The frames that have left for the outside since the clone, forward and back.
  std::array<std::uint32_t, 2> exits{};
};

struct Sample {
  Time time;
  PlugId plug;
  bool leaves;
  Frame frame;
};

struct Flow {
  enum class Source : std::uint8_t { production, generator, clone };

  Trail& in(World world) noexcept { return trails[static_cast<std::size_t>(world)]; }
  const Trail& in(World world) const noexcept { return trails[static_cast<std::size_t>(world)]; }

  std::uint64_t number = 0;
  Source source = Source::production;
  std::optional<FunctionId> origin;  // a function that began it by itself
  // Of its first frame from the side that began it.
  FlowKey key;
  Frame first_frame;
  std::string request;  // its first data

  std::optional<PlugId> door;    // at which it came in
  bool is_whole = false;         // its beginning was seen
  bool has_met_clones = false;   // a frame of it has come in since they were made
  bool began_in_shadow = false;  // it is whole, and was not open then
  bool mirrored = false;
  bool is_played = false;  // its ends in the shadow are stand-ins
  Time began{};
  Time stirred{};  // when a trail last changed
  Time heard{};
  bool ending = false;
  bool retired = false;
  std::array<Trail, 2> trails;

  std::optional<Sketch> script;  // of a synthetic flow
  bool is_crowded = false;       // a synthetic flow that was sent among others
  std::vector<Sample> samples;   // of its frames in the shadow
};

using FlowRef = std::shared_ptr<Flow>;

// One way of a flow.
struct Way {
  FlowRef flow;
  bool backward = false;
};

}  // namespace linksmith::shadow
