// Checks that each node reaches every address that the topology's routes lead to, and no address that should
// be unreachable.
#pragma once

#include "tools/verify/rounds.h"

namespace linksmith::verify {

// Returns a routing check for each pair of nodes, and a failed isolation check for each pair that wrongly has
// a route. `ends` comes from match_ends(). `doubtful` is indexed by direction: a route that may cross a
// doubtful leg cannot fail.
std::vector<Check> check_routes(const Topology& expected, std::span<const EndId> ends,
                                const std::vector<Leg>& legs, const std::vector<bool>& doubtful,
                                const TestContext& context, ProbeNetwork& network, const Progress& progress);

}  // namespace linksmith::verify
