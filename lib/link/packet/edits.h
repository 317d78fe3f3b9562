// ECN marking and bit errors: the changes that a link makes to a frame. Bit 0 is the first byte's MSB.
#pragma once

#include <cstdint>

#include "link/packet/datagram.h"
#include "link/packet/headers.h"

namespace linksmith::inline packet {

// Whether the frame is an IP packet whose ECN field is not 0 (RFC 3168).
bool is_ecn_capable(Bytes frame) noexcept;
// Sets CE (congestion experienced) in an ECN-capable packet, and updates the IPv4 header checksum.
void mark_congestion(MutableBytes frame) noexcept;

// These ignore a bit that lies beyond a capture's snap length.
void flip_bit(MutableBytes frame, std::uint64_t bit) noexcept;
// `bit` counts from the start of the payload, and must lie within it. The transport checksum is updated. A
// non-first fragment does not hold the checksum, so a neighbouring word is adjusted to keep the sum. That is
// skipped if `datagram.checksum` is 0, which means that the datagram has no checksum.
void flip_payload_bit(MutableBytes frame, const Datagram& datagram, std::uint64_t bit) noexcept;

}  // namespace linksmith::inline packet
