// Formats a topology as a table or as JSON, one entry per direction, with all defaults resolved.
#pragma once

#include <string>

#include "model/topology/topology.h"

namespace linksmith::inline report {

std::string topology_as_table(const Topology& topology);
std::string topology_as_json(const Topology& topology);

}  // namespace linksmith::inline report
