// Which nodes should reach an address, and by which legs. This is worked out here and not taken from the code
// that gives a lab its routes, which is among the things under test.
#pragma once

#include <vector>

#include "model/topology/layout.h"
#include "tools/verify/leg.h"

namespace linksmith::verify {

// Of a probe from one host. Where routes of equal cost differ, it is the worst.
struct Prospect {
  enum class Kind : std::uint8_t {
    forbidden,  // no routing could get it there
    no_route,   // the topology gives it none
    unsure,     // it may meet a leg that is dead, or whose losses cannot be foreseen
    sure,
  };

  Kind kind = Kind::no_route;
  double survival = 1;
  double seconds = 0;
  // Its first hop, unless it is there already.
  std::vector<std::uint32_t> legs{};
  std::uint32_t next_host = 0;
};

class Reachability {
 public:
  // `doubtful` is by direction. With `dynamic`, routes are expected wherever they can be. All must outlive
  // it.
  Reachability(const Topology& topology, const Layout& layout, const std::vector<Leg>& legs,
               const std::vector<bool>& doubtful, bool dynamic);

  // By host.
  std::vector<Prospect> towards(std::uint32_t attachment);

 private:
  // The attachments by which a probe leaves a host, and comes to the next.
  using Hop = std::pair<std::uint32_t, std::uint32_t>;

  std::uint64_t cost_of_leaving(std::uint32_t attachment) const;
  void find_costs(std::uint32_t network);
  std::vector<Hop> hops_from(std::uint32_t host) const;
  const Prospect& prospect_of(std::uint32_t host);

  const Topology& topology_;
  const Layout& layout_;
  const std::vector<Leg>& legs_;
  const std::vector<bool>& doubtful_;
  bool computed_;
  // Of the present destination.
  std::uint32_t target_ = 0;
  std::vector<std::uint64_t> host_costs_;
  std::vector<std::uint64_t> network_costs_;
  std::vector<std::vector<std::uint32_t>> gateways_;  // by network: the attachments of its cheapest hosts
  std::vector<Prospect> prospects_;
  std::vector<bool> visited_;
};

}  // namespace linksmith::verify
