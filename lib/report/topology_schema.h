// The JSON Schema of topology files, for editors.
#pragma once

#include <string>

namespace linksmith::inline report {

// That of share/topology.schema.json, with a link's keys as their descriptors give them.
std::string topology_schema();

}  // namespace linksmith::inline report
