// ECN marks, new header fields and bit errors: the changes that a link makes to a frame. Bit 0 is the first
// byte's MSB.
#pragma once

#include <cstdint>

#include "link/packet/datagram.h"
#include "link/packet/headers.h"

namespace linksmith::inline packet {

// The ECN field (RFC 3168); 0 for a frame that is not IP.
std::uint8_t ecn_of(Bytes frame) noexcept;
inline bool is_ecn_capable(Bytes frame) noexcept { return ecn_of(frame) != 0; }
// Sets the bits under `mask` in the byte of the DSCP and the ECN field, and updates the IPv4 header checksum.
// It ignores a frame that is not IP.
void set_traffic_class(MutableBytes frame, std::uint8_t mask, std::uint8_t bits) noexcept;
// Sets CE (congestion experienced) in an ECN-capable packet.
inline void mark_congestion(MutableBytes frame) noexcept { set_traffic_class(frame, 3, 3); }
// Sets the priority in the frame's outer VLAN tag, if it has one.
void set_vlan_priority(MutableBytes frame, std::uint8_t pcp) noexcept;
// Lowers the MSS option of a SYN to `most`, and updates the checksum.
void clamp_mss(MutableBytes frame, std::uint32_t length, std::uint16_t most) noexcept;

// These ignore a bit that lies beyond a capture's snap length.
void flip_bit(MutableBytes frame, std::uint64_t bit) noexcept;
// `bit` counts from the start of the payload, and must lie within it. The transport checksum is updated. A
// non-first fragment does not hold the checksum, so a neighbouring word is adjusted to keep the sum. That is
// skipped if `datagram.checksum` is 0, which means that the datagram has no checksum.
void flip_payload_bit(MutableBytes frame, const Datagram& datagram, std::uint64_t bit) noexcept;

}  // namespace linksmith::inline packet
