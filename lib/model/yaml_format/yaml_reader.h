// Reads a topology from YAML.
#pragma once

#include <filesystem>
#include <string>

#include "model/topology/topology.h"

namespace linksmith::inline yaml_format {

// `text` is the content of the file at `path`. The caller must still run complete() on the result.
Topology read_yaml_topology(const std::string& text, const std::filesystem::path& path);

}  // namespace linksmith::inline yaml_format
