// A topology in the text formats that other tools read.
#pragma once

#include <string>

#include "topology/topology.h"

namespace linksmith {

// Reads back as the same network, from any directory.
std::string topology_as_yaml(const Topology& topology);

// Emulab's link map.
std::string topology_as_ltmap(const Topology& topology);

// For Graphviz.
std::string topology_as_dot(const Topology& topology);

}  // namespace linksmith
