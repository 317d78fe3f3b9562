// The changes that a link makes to a frame's bytes. Bit 0 is the top bit of the first byte.
#pragma once

#include <cstdint>

#include "link/packet/datagram.h"
#include "link/packet/headers.h"

namespace linksmith::inline packet {

// Whether it is an IP packet whose ECN field is not 0 (RFC 3168).
bool is_ecn_capable(Bytes frame) noexcept;
// Sets "congestion experienced" in an ECN-capable packet, and mends an IPv4 header's checksum.
void mark_congestion(MutableBytes frame) noexcept;

// These do nothing to a bit that a capture has cut off.
void flip_bit(MutableBytes frame, std::uint64_t bit) noexcept;
// `bit` counts from the start of the payload, and lies within it. The transport checksum is mended.
// In a later fragment that has left already, with the first, so a neighbouring word is changed to keep the
// sum; unless `datagram.checksum` is 0, which there says that the datagram has none.
void flip_payload_bit(MutableBytes frame, const Datagram& datagram, std::uint64_t bit) noexcept;

}  // namespace linksmith::inline packet
