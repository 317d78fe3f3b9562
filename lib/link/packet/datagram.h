// Dissects an IPv4 or IPv6 packet into its 5-tuple and the offsets of its transport header and payload.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "core/quantities.h"
#include "core/units.h"
#include "link/packet/headers.h"

namespace linksmith::inline packet {

// The 5-tuple and VLAN of one direction of a connection. An ICMP echo's identifier serves as both ports.
// Other protocols, and fragments after the first, have port 0.
struct FlowKey {
  std::array<std::uint8_t, 16> source{};
  std::array<std::uint8_t, 16> destination{};
  std::uint16_t source_port = 0;
  std::uint16_t destination_port = 0;
  std::uint16_t vlan = 0;
  std::uint8_t protocol = 0;
  std::uint8_t version = 0;

  bool operator==(const FlowKey& other) const noexcept {
    return __builtin_memcmp(this, &other, sizeof other) == 0;
  }
};
static_assert(std::has_unique_object_representations_v<FlowKey>);

// Loads each field at the width at which it was stored, which avoids store-forwarding stalls.
inline std::size_t hash_value(const FlowKey& key) noexcept {
  const auto fold = [](std::uint64_t a, std::uint64_t b) {
    const Uint128 product = Uint128{a ^ 0x9e3779b97f4a7c15} * (b ^ 0xbf58476d1ce4e5b9);
    return static_cast<std::uint64_t>(product ^ product >> 64U);
  };
  const auto word_of = [](const std::array<std::uint8_t, 16>& address, std::size_t offset) {
    std::uint32_t word = 0;
    __builtin_memcpy(&word, &address[offset], sizeof word);
    return std::uint64_t{word};
  };
  std::uint64_t hash = std::uint64_t{key.source_port} << 48U | std::uint64_t{key.destination_port} << 32U |
                       std::uint64_t{key.vlan} << 8U | key.protocol;
  for (std::size_t offset = 0; offset < (key.version == 4 ? 4 : key.source.size()); offset += 4)
    hash = fold(hash, word_of(key.source, offset) << 32U | word_of(key.destination, offset));
  return fold(hash, 0);
}

// The key of the opposite direction.
FlowKey reversed(FlowKey key) noexcept;

using core::to_text;  // which these overloads would otherwise hide
// Such as "tcp 192.0.2.1:4000 > 192.0.2.2:80".
std::string to_text(const FlowKey& key);

// Offsets count from the start of the frame.
struct Datagram {
  FlowKey flow{};
  // These three are 0 unless the frame holds the fixed part of a TCP, UDP or ICMP header.
  std::size_t transport = 0;
  std::size_t checksum = 0;
  std::size_t payload = 0;
  std::size_t payload_size = 0;  // without Ethernet's padding; a capture may hold less
  Fragment fragment = Fragment::none;
  std::size_t end = 0;  // where the IP packet ends
};

// `frame` may be a truncated frame of `length` bytes. Returns nullopt unless it is IP.
std::optional<Datagram> dissect(Bytes frame, std::uint32_t length) noexcept;

// Completes the dissection of a non-first fragment, `frame`: copies the 5-tuple from `first`, and counts all
// its data as payload. `later.checksum` becomes the offset in `first`, or 0 if the datagram has no checksum.
void continue_datagram(Datagram& later, Bytes frame, Bytes first, std::uint32_t first_length) noexcept;

// The data of the TCP option of this kind; empty if it is absent. `datagram.transport` must not be 0.
Bytes tcp_option(Bytes frame, const Datagram& datagram, std::uint8_t kind) noexcept;

}  // namespace linksmith::inline packet
