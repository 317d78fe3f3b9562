// Reads a node's `vm` section. Both functions throw an InputError with the source location.
#pragma once

#include "core/yaml/yaml_file.h"
#include "model/topology/machine.h"

namespace linksmith::inline yaml_format {

// Paths are relative to `directory`, which is absolute.
Machine read_machine(const YamlEntry& entry, const std::filesystem::path& directory);

// Reads a list of files to copy into one guest directory. Their base names must differ.
std::vector<std::filesystem::path> read_guest_files(const YamlEntry& entry,
                                                    const std::filesystem::path& directory);

}  // namespace linksmith::inline yaml_format
