// Converts packets captured without an Ethernet header into Ethernet frames. Such captures come from `tcpdump
// -i any`, tunnel interfaces and BSD's loopback.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "link/packet/headers.h"

namespace linksmith::inline capture {

// The size of the link-layer header that the Ethernet header replaces, or nullopt if the type cannot be
// converted. `link_type` is a libpcap DLT_ number.
std::optional<std::size_t> foreign_header_size(int link_type) noexcept;

// `link_type` must be convertible. Keeps the source MAC address if the packet has one, and invents
// the other addresses.
std::array<std::uint8_t, ethernet_header_size> ethernet_header_for(int link_type, Bytes packet) noexcept;

}  // namespace linksmith::inline capture
