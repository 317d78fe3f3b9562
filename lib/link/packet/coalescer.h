// Does what a NIC's receive offload does: finds TCP segments that a host can take in as one. It is the
// inverse of a Segmenter, and takes only what cutting again would give back byte for byte.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "link/packet/headers.h"

namespace linksmith::inline packet {

// Its packet is `header`, and then what follows the header in each of the frames.
struct Coalesced {
  static constexpr std::size_t longest_header = ethernet_header_size + ipv6_header_size + 60;

  std::size_t frames;
  std::size_t segment_size;
  std::size_t transport;  // the offset of the TCP header, whose checksum holds only the pseudo-header's sum
  std::size_t header_size;
  bool ipv6;
  std::array<std::uint8_t, longest_header> header;
};

// From the front of `frames`; nothing unless it is two or more. A frame with a wrong checksum is never among
// them, so the host still finds it out.
std::optional<Coalesced> coalesce(std::span<const Bytes> frames) noexcept;

}  // namespace linksmith::inline packet
