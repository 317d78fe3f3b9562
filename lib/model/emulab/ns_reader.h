// Reads a topology from an Emulab NS script.
#pragma once

#include <filesystem>
#include <string>

#include "model/topology/topology.h"

namespace linksmith::inline emulab {

// `text` is the content of the file at `path`. The caller must still run complete() on the result.
Topology read_ns_topology(const std::string& text, const std::filesystem::path& path);

}  // namespace linksmith::inline emulab
