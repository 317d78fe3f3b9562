// Reads an entry of a topology's `nodes`.
#pragma once

#include <filesystem>

#include "core/yaml/yaml_file.h"
#include "model/topology/node.h"

namespace linksmith::inline yaml_format {

// `directory` is where the topology file is. Throws an InputError with the source location.
Node read_node(const YamlEntry& entry, const std::filesystem::path& directory);

Sysctl read_sysctl(const YamlEntry& entry);

}  // namespace linksmith::inline yaml_format
