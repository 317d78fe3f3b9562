// Reads a topology file.
#pragma once

#include <filesystem>

#include "topology/topology.h"

namespace linksmith {

// Loads the patterns that it names, too. Throws an InputError that begins FILE:LINE.
Topology read_topology(const std::filesystem::path& path);

}  // namespace linksmith
