// Reads a node's `vm`. Both throw an InputError with the place.
#pragma once

#include "core/yaml/yaml_file.h"
#include "model/topology/machine.h"

namespace linksmith::inline yaml_format {

// Paths are relative to `directory`, which is absolute.
Machine read_machine(const YamlEntry& entry, const std::filesystem::path& directory);

// Files that go into one folder of a guest, so their names differ.
std::vector<std::filesystem::path> read_guest_files(const YamlEntry& entry,
                                                    const std::filesystem::path& directory);

}  // namespace linksmith::inline yaml_format
