// How the tested functions are connected, in production or in the shadow, and where the rest of the network
// begins.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "tools/shadow/packet.h"
#include "tools/shadow/plan.h"

namespace linksmith::shadow {

using InterfaceId = std::uint32_t;

// An interface of a function.
struct FunctionInterface {
  FunctionId function;
  std::uint32_t attachment;
  std::uint32_t segment;
};

// A link or a LAN, or the part of one between a new function and its neighbour.
struct Segment {
  static constexpr InterfaceId outside = ~InterfaceId{0};

  std::uint32_t network;
  bool is_lan = false;
  bool leads_out = false;  // the segment has a node that is not tested
  std::vector<InterfaceId> ifaces{};
  std::map<MacAddress, InterfaceId> stations{};  // a LAN's MAC table
};

struct Wiring {
  const Segment& segment_at(InterfaceId iface) const { return segments[ifaces[iface].segment]; }

  // Switches a frame that leaves a function: learns its source, and returns the interfaces that receive it.
  std::vector<InterfaceId> receivers(InterfaceId from, const L2Header& l2_header) {
    Segment& segment = segments[ifaces[from].segment];
    if (segment.is_lan && segment.stations.size() < most_stations) segment.stations[l2_header.from] = from;
    std::vector<InterfaceId> found = segment.ifaces;
    const auto known = segment.stations.find(l2_header.to);
    const bool floods = !segment.is_lan || (l2_header.to[0] & 1U) != 0 ||
                        (known == segment.stations.end() && !segment.leads_out);
    std::erase_if(found, [&](InterfaceId iface) {
      return iface == from || (!floods && (known == segment.stations.end() || known->second != iface));
    });
    return found;
  }

  // These two classify a frame that arrives at a function's interface `at`.
  bool comes_from_outside(InterfaceId at, const L2Header& l2_header) const {
    const Segment& segment = segment_at(at);
    const auto known = segment.stations.find(l2_header.from);
    return segment.leads_out && (known == segment.stations.end() || known->second == Segment::outside);
  }
  bool is_for_another(InterfaceId at, const L2Header& l2_header) const {
    const auto known = segment_at(at).stations.find(l2_header.to);
    return known != segment_at(at).stations.end() && known->second != at;
  }

  static constexpr std::size_t most_stations = 65536;

  std::vector<FunctionInterface> ifaces;
  std::vector<Segment> segments;
};

}  // namespace linksmith::shadow
