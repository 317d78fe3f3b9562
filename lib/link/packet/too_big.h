// Builds the ICMP message that tells a sender that its packet is over a link's MTU.
#pragma once

#include <array>
#include <cstdint>

#include "link/packet/headers.h"

namespace linksmith::inline packet {

// Room for the longest answer: 1280 bytes of IPv6 behind the packet's own link-layer headers.
using TooBigFrame = std::array<std::uint8_t, 1344>;

// Writes "fragmentation needed" (RFC 1191) or "packet too big" (RFC 4443) to the sender of `frame`, as if
// from its destination, and returns the length. Returns 0 for a packet that a router would not answer.
std::size_t write_too_big(Bytes frame, std::uint32_t mtu, TooBigFrame& answer) noexcept;

}  // namespace linksmith::inline packet
