// Does each node reach every address that the topology's routes should take it to, and none that no route
// could?
#pragma once

#include "tools/verify/rounds.h"

namespace linksmith::verify {

// A check of routing for each pair of nodes, and a failed one of isolation for each that should be none.
// `ends` is as match_ends() gives it. `doubtful` is by direction: a route that may cross such a leg cannot
// fail.
std::vector<Check> check_routes(const Topology& expected, std::span<const EndId> ends,
                                const std::vector<Leg>& legs, const std::vector<bool>& doubtful,
                                const Terms& terms, ProbeNetwork& network, const Progress& progress);

}  // namespace linksmith::verify
