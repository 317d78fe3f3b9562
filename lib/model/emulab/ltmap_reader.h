// Reads Emulab's link map, which gives a rate, a delay and a loss for each ordered pair on a link or a LAN.
#pragma once

#include <filesystem>
#include <string>

#include "model/topology/topology.h"

namespace linksmith::inline emulab {

// Decides by the first line that is neither blank nor a comment, since Emulab's files have no extension.
bool is_ltmap(const std::string& text);

Topology read_ltmap(const std::string& text, const std::filesystem::path& path);

}  // namespace linksmith::inline emulab
