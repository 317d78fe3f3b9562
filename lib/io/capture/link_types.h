// Turns the packets of captures without Ethernet headers into Ethernet frames: those of `tcpdump -i any`, of
// tunnel interfaces, and of BSD's loopback.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "link/packet/headers.h"

namespace linksmith::inline capture {

// Link types are libpcap's DLT_ numbers. The size of the header that Ethernet's replaces; nothing for a type
// that cannot be converted.
std::optional<std::size_t> foreign_header_size(int link_type) noexcept;

// For such a type. The sender's address is kept where the packet has it, and the rest is made up.
std::array<std::uint8_t, ethernet_header_size> ethernet_header_for(int link_type, Bytes packet) noexcept;

}  // namespace linksmith::inline capture
