// A Flow is one connection, with its progress through the functions in production and in the shadow.
#pragma once

#include <memory>

#include "tools/shadow/mix.h"
#include "tools/shadow/wiring.h"

namespace linksmith::shadow {

enum class Deployment : std::uint8_t { production, shadow };

// The furthest point that one kind of frame (SYN, request or answer) has reached.
struct Reach {
  enum class Place : std::uint8_t { nowhere, inside, on_link, out };

  bool seen() const noexcept { return place != Place::nowhere; }
  bool is_out() const noexcept { return place == Place::out; }
  bool is_inside(FunctionId function) const noexcept {
    return place == Place::inside && path.back() == function;
  }

  Path path;
  Place place = Place::nowhere;  // relative to the last function of `path`
};

struct Rewrite {
  FunctionId function;
  FlowKey key;  // as the packet left that function
};

struct FlowProgress {
  // A connection is tracked by its first frames: the TCP SYN, the first data, and the first answer.
  Reach opening;
  Reach request;
  Reach answer;
  std::optional<std::uint32_t> request_sequence;
  std::uint32_t round = 0;  // frames that entered in an earlier round are ignored
  std::vector<Rewrite> rewrites;

  // A function that has answered the connection itself, as a proxy does.
  std::optional<FunctionId> responder;
  Path earlier_responders;
  Path path_to_responder;
  Reach reply;             // the first responder's own answer, on its way back
  bool passed_on = false;  // the responder opened an upstream connection, which is now tracked
  bool served = false;
  bool denied = false;  // the responder answered with an HTTP error
  bool closed = false;
  bool ambiguous = false;  // the upstream connection may belong to another client connection
  bool has_twin = false;   // the same, but that other connection is identical to this one

  bool accepted = false;  // a host outside the functions sent a SYN-ACK
  bool refused = false;

  // How many frames have left for the outside since cloning, forward and backward.
  std::array<std::uint32_t, 2> exits{};
};

struct Sample {
  Time time;
  InterfaceId iface;
  bool leaves;
  Frame frame;
};

struct Flow {
  enum class Source : std::uint8_t { production, generator, clone };

  FlowProgress& in(Deployment deployment) noexcept {
    return progress_by_deployment[static_cast<std::size_t>(deployment)];
  }
  const FlowProgress& in(Deployment deployment) const noexcept {
    return progress_by_deployment[static_cast<std::size_t>(deployment)];
  }

  std::uint64_t number = 0;
  Source source = Source::production;
  std::optional<FunctionId> origin;  // set if a function opened the connection itself
  // The key and the bytes of the initiator's first frame.
  FlowKey key;
  Frame first_frame;
  std::string request;  // the first payload

  std::optional<InterfaceId> edge;  // the edge interface at which the connection entered
  bool is_whole = false;            // the start of the connection was seen
  bool has_met_clones = false;      // one of its frames has entered since cloning
  bool began_in_shadow = false;     // its start was seen, and came after cloning
  bool mirrored = false;
  bool has_simulated_ends = false;  // SimulatedHosts acts as its ends in the shadow
  Time began{};
  Time last_progress{};  // when its FlowProgress last changed
  Time heard{};
  bool ending = false;
  bool retired = false;
  std::array<FlowProgress, 2> progress_by_deployment;

  std::optional<FlowProfile> script;  // what a synthetic connection sends
  bool is_concurrent = false;         // synthetic, and sent in parallel with others
  std::vector<Sample> samples;        // its first frames in the shadow, for the pcap
};

using FlowRef = std::shared_ptr<Flow>;

// One direction of a connection.
struct FlowDirection {
  FlowRef flow;
  bool backward = false;
};

}  // namespace linksmith::shadow
