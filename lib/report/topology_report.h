// The effective network, direction by direction.
#pragma once

#include <string>

#include "topology/topology.h"

namespace linksmith {

std::string topology_as_table(const Topology& topology);
std::string topology_as_json(const Topology& topology);

}  // namespace linksmith
