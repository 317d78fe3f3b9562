// Measures a network against its description. It sees the network only through probes.
#pragma once

#include <functional>
#include <vector>

#include "probe/stream.h"
#include "topology/topology.h"
#include "verify/check.h"
#include "verify/subject.h"

namespace linksmith {

// Told of each measurement before it starts: the quantity, the directions in it, and the attempt, from 1.
using Progress = std::function<void(Quantity, std::size_t, int)>;

// The checks of each direction in turn. `standards.alpha` is for the whole run, and is shared out here.
std::vector<Check> verify(const Topology& expected, ProbeNetwork& network, Standards standards,
                          const Progress& progress);

}  // namespace linksmith
