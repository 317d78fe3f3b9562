// Reads Emulab's link map, which gives a rate, a delay and a loss for each ordered pair on a link or a LAN.
#pragma once

#include <filesystem>
#include <string>

#include "model/topology/topology.h"

namespace linksmith::inline emulab {

// By its first line that is not blank or a comment. Emulab's own files have no ending.
bool is_ltmap(const std::string& text);

Topology read_ltmap(const std::string& text, const std::filesystem::path& path);

}  // namespace linksmith::inline emulab
