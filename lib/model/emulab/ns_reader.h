// Reads a topology from an Emulab NS script.
#pragma once

#include <filesystem>
#include <string>

#include "model/topology/topology.h"

namespace linksmith::inline emulab {

// `text` is that of the file at `path`. The result has yet to be completed.
Topology read_ns_topology(const std::string& text, const std::filesystem::path& path);

}  // namespace linksmith::inline emulab
