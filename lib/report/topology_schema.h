// The JSON Schema of topology files, for editors.
#pragma once

#include <string>

namespace linksmith::inline report {

// Returns share/topology.schema.json, with the link keys filled in from the effect descriptors.
std::string topology_schema();

}  // namespace linksmith::inline report
