// Sends a load out at one port and takes it in at another.
#pragma once

#include <functional>

#include "io/traffic/load.h"
#include "model/topology/topology.h"

namespace linksmith::inline tester_run {

// Called now and then with the frames sent and received so far.
using LoadProgress = std::function<void(Duration elapsed, std::uint64_t sent, std::uint64_t received)>;

// The topology is a tester_topology(). A stop signal ends the sending early. Throws a RunError if a port gets
// no link.
LoadResult run_load(const Topology& topology, const LoadPlan& plan, bool verbose,
                    const LoadProgress& progress);

}  // namespace linksmith::inline tester_run
