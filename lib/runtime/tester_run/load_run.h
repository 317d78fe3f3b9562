// Runs `load`: sends a stream of test frames from one port, and receives it on another.
#pragma once

#include <functional>

#include "io/traffic/load.h"
#include "model/topology/topology.h"

namespace linksmith::inline tester_run {

// Called periodically with the numbers of frames sent and received so far.
using LoadProgress = std::function<void(Duration elapsed, std::uint64_t sent, std::uint64_t received)>;

// `topology` must come from tester_topology(). A stop signal ends the sending early. Throws a RunError if a
// port's link does not come up.
LoadResult run_load(const Topology& topology, const LoadPlan& plan, bool verbose,
                    const LoadProgress& progress);

}  // namespace linksmith::inline tester_run
