// Finds the expected topology's interfaces among the ends of the network under test.
#pragma once

#include <span>
#include <vector>

#include "io/probe/probe_network.h"
#include "model/topology/topology.h"

namespace linksmith::verify {

// By the direction that leaves a node: its end, or every_end if there is none. That is the node's end on the
// link of the same name. Names are not part of a network, so failing that it is one of the node's others: if
// possible, one with the same neighbours.
std::vector<EndId> match_ends(const Topology& expected, std::span<const End> ends);

}  // namespace linksmith::verify
