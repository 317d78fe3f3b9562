// The Internet checksum (RFC 1071).
#pragma once

#include <cstdint>

#include "link/packet/headers.h"

namespace linksmith::inline packet {

// The one's complement sum of `bytes` as big-endian 16-bit words, plus `carried`.
std::uint16_t ones_complement_sum(Bytes bytes, std::uint64_t carried = 0) noexcept;

}  // namespace linksmith::inline packet
