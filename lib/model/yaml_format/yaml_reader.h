// Reads a topology from YAML.
#pragma once

#include <filesystem>
#include <string>

#include "model/topology/topology.h"

namespace linksmith::inline yaml_format {

// `text` is that of the file at `path`. The result has yet to be completed.
Topology read_yaml_topology(const std::string& text, const std::filesystem::path& path);

}  // namespace linksmith::inline yaml_format
