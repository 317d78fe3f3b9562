// Merges consecutive TCP segments into one packet, as GRO does. This is the inverse of Segmenter: frames are
// merged only if segmenting the result would reproduce them byte for byte.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "link/packet/headers.h"

namespace linksmith::inline packet {

// The merged packet is `header`, followed by the TCP payload of each frame.
struct Coalesced {
  static constexpr std::size_t longest_header = ethernet_header_size + ipv6_header_size + 60;

  std::size_t frames;
  std::size_t segment_size;
  std::size_t transport;  // the offset of the TCP header, whose checksum holds only the pseudo-header's sum
  std::size_t header_size;
  bool ipv6;
  std::array<std::uint8_t, longest_header> header;
};

// Merges frames from the front of `frames`, or returns nullopt if fewer than two qualify. A frame with a bad
// checksum is never merged, so the receiving host still detects it.
std::optional<Coalesced> coalesce(std::span<const Bytes> frames) noexcept;

}  // namespace linksmith::inline packet
