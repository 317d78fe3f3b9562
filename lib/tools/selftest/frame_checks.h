// Checks which kinds of frame pass between two ports, and whether the ports count the frames that they lose.
#pragma once

#include <string>
#include <vector>

#include "model/topology/topology.h"

namespace linksmith::selftest {

// Both open the ports, and return JSON: "checks", each with a "name", a "verdict" and a "detail"; "ports";
// and "warnings". They throw an Error if a port cannot be used.
std::string check_usual_frames(const std::vector<std::string>& ports, const DataplaneOptions& dataplane);
std::string check_jumbo_frames(const std::vector<std::string>& ports, const DataplaneOptions& dataplane);

inline constexpr std::uint32_t jumbo_mtu = 9000;

}  // namespace linksmith::selftest
