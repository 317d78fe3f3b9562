// A port that carries many links, told apart by their 802.1Q tags. A frame loses its tag on the way in, and
// gets it on the way out.
#pragma once

#include <memory>
#include <vector>

#include "io/port/port.h"

namespace linksmith::inline port {

// `vlans` has each channel's. The channel with 0, if there is one, gets the other frames as they are.
std::unique_ptr<Port> make_trunk(std::unique_ptr<Port> port, std::vector<std::uint16_t> vlans);

}  // namespace linksmith::inline port
