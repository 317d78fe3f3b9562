// A VLAN trunk: one port that carries many links, identified by their 802.1Q tags. The tag is stripped on
// receive and added on send.
#pragma once

#include <memory>
#include <vector>

#include "io/port/port.h"

namespace linksmith::inline port {

// `vlans` holds each channel's VLAN ID. A channel with ID 0 gets all unmatched frames, unmodified.
std::unique_ptr<Port> make_trunk(std::unique_ptr<Port> port, std::vector<std::uint16_t> vlans);

}  // namespace linksmith::inline port
