// How the tested functions are connected, in production or in the shadow, and where the rest of the network
// begins.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "tools/shadow/packet.h"
#include "tools/shadow/plan.h"

namespace linksmith::shadow {

using PlugId = std::uint32_t;

// An interface of a function.
struct Plug {
  FunctionId function;
  std::uint32_t attachment;
  std::uint32_t segment;
};

// A link or a LAN, or the part of one between a new function and its neighbour.
struct Segment {
  static constexpr PlugId outside = ~PlugId{0};

  std::uint32_t network;
  bool is_lan = false;
  bool leads_out = false;  // the segment has a node that is not tested
  std::vector<PlugId> plugs{};
  std::map<MacAddress, PlugId> stations{};  // a LAN's MAC table
};

struct Wiring {
  const Segment& segment_at(PlugId plug) const { return segments[plugs[plug].segment]; }

  // Switches a frame that leaves a function: learns its source, and returns the interfaces that receive it.
  std::vector<PlugId> receivers(PlugId from, const Envelope& envelope) {
    Segment& segment = segments[plugs[from].segment];
    if (segment.is_lan && segment.stations.size() < most_stations) segment.stations[envelope.from] = from;
    std::vector<PlugId> found = segment.plugs;
    const auto known = segment.stations.find(envelope.to);
    const bool floods = !segment.is_lan || (envelope.to[0] & 1U) != 0 ||
                        (known == segment.stations.end() && !segment.leads_out);
    std::erase_if(found, [&](PlugId plug) {
      return plug == from || (!floods && (known == segment.stations.end() || known->second != plug));
    });
    return found;
  }

  // These two classify a frame that arrives at a function's interface `at`.
  bool comes_from_outside(PlugId at, const Envelope& envelope) const {
    const Segment& segment = segment_at(at);
    const auto known = segment.stations.find(envelope.from);
    return segment.leads_out && (known == segment.stations.end() || known->second == Segment::outside);
  }
  bool is_for_another(PlugId at, const Envelope& envelope) const {
    const auto known = segment_at(at).stations.find(envelope.to);
    return known != segment_at(at).stations.end() && known->second != at;
  }

  static constexpr std::size_t most_stations = 65536;

  std::vector<Plug> plugs;
  std::vector<Segment> segments;
};

}  // namespace linksmith::shadow
