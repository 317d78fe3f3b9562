// Works out which nodes should reach an address, and over which legs. This is independent of the code that
// computes a lab's routes, because that code is under test.
#pragma once

#include <vector>

#include "model/topology/layout.h"
#include "tools/verify/leg.h"

namespace linksmith::verify {

// What should happen to a probe from one host. With equal-cost routes, this is the worst case.
struct ExpectedRoute {
  enum class Kind : std::uint8_t {
    forbidden,  // no routing could deliver the probe
    no_route,   // the topology gives the host no route
    unsure,     // the route may cross a leg that is dead, or whose loss cannot be predicted
    sure,
  };

  Kind kind = Kind::no_route;
  double survival = 1;
  double seconds = 0;
  // The legs of the first hop; empty at the destination.
  std::vector<std::uint32_t> legs{};
  std::uint32_t next_host = 0;
};

class Reachability {
 public:
  // `doubtful` is indexed by direction. With `dynamic`, every route that the links allow is expected. The
  // arguments must outlive this object.
  Reachability(const Topology& topology, const Layout& layout, const std::vector<Leg>& legs,
               const std::vector<bool>& doubtful, bool dynamic);

  // Returns each host's expected route to the attachment's address.
  std::vector<ExpectedRoute> towards(std::uint32_t attachment);

 private:
  // The attachment by which a probe leaves a host, and the one by which it enters the next host.
  using Hop = std::pair<std::uint32_t, std::uint32_t>;

  std::uint64_t cost_of_leaving(std::uint32_t attachment) const;
  void find_costs(std::uint32_t network);
  std::vector<Hop> hops_from(std::uint32_t host) const;
  const ExpectedRoute& expected_route_of(std::uint32_t host);

  const Topology& topology_;
  const Layout& layout_;
  const std::vector<Leg>& legs_;
  const std::vector<bool>& doubtful_;
  bool computed_;
  // State of the search for the current destination.
  std::uint32_t target_ = 0;
  std::vector<std::uint64_t> host_costs_;
  std::vector<std::uint64_t> network_costs_;
  std::vector<std::vector<std::uint32_t>> gateways_;  // by network: attachments of lowest-cost hosts
  std::vector<ExpectedRoute> expected_routes_;
  std::vector<bool> visited_;
};

}  // namespace linksmith::verify
