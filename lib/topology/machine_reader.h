// Reads a node's `vm`. Both throw an InputError with the place.
#pragma once

#include "topology/machine.h"
#include "topology/yaml_file.h"

namespace linksmith {

// Paths are relative to `directory`, which is absolute.
Machine read_machine(const YamlEntry& entry, const std::filesystem::path& directory);

// Files that go into one folder of a guest, so their names differ.
std::vector<std::filesystem::path> read_guest_files(const YamlEntry& entry,
                                                    const std::filesystem::path& directory);

}  // namespace linksmith
