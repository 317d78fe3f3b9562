// Matches the expected topology's interfaces to the ends (interfaces) of the network under test.
#pragma once

#include <span>
#include <vector>

#include "io/probe/probe_network.h"
#include "model/topology/topology.h"

namespace linksmith::verify {

// Returns, for each direction, the end by which it leaves its node, or every_end if there is none. Ends are
// matched by link name first. Names may differ in a correct network, so the fallback is another end of the
// same node, preferably one with the same neighbours.
std::vector<EndId> match_ends(const Topology& expected, std::span<const End> ends);

}  // namespace linksmith::verify
