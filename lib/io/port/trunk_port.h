// A VLAN trunk: one port that carries many links, identified by their 802.1Q tags. The tag is stripped on
// receive and added on send.
#pragma once

#include <memory>
#include <vector>

#include "io/port/port.h"

namespace linksmith::inline port {

// The channels of links that were removed count too.
inline constexpr std::size_t most_trunk_channels = 8192;

// `vlans` holds each channel's VLAN ID. A channel with ID 0 gets all unmatched frames, unmodified.
std::unique_ptr<Port> make_trunk(std::unique_ptr<Port> port, const std::vector<std::uint16_t>& vlans);

}  // namespace linksmith::inline port
