// The text of a run's live status line.
#pragma once

#include <span>
#include <string>

#include "dataplane/worker.h"
#include "topology/topology.h"

namespace linksmith {

// Rates are those between the two snapshots. One link shows each direction; more show their sum.
std::string run_status(const Topology& topology, Time started, const Snapshot& before, const Snapshot& now);

}  // namespace linksmith
