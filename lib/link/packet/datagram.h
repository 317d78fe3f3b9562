// An IPv4 or IPv6 packet's connection, and where its payload lies.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline packet {

// One way of a connection. An ICMP echo's identifier stands as both ports; other protocols, and fragments
// after the first, have port 0.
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

// It reads fields as they were written, so that it need not wait for those stores.
inline std::size_t hash_value(const FlowKey& key) noexcept {
  const auto fold = [](std::uint64_t a, std::uint64_t b) {
    const Wide product = Wide{a ^ 0x9e3779b97f4a7c15} * (b ^ 0xbf58476d1ce4e5b9);
    return static_cast<std::uint64_t>(product ^ product >> 64U);
  };
  const auto source = std::bit_cast<std::array<std::uint32_t, 4>>(key.source);
  const auto destination = std::bit_cast<std::array<std::uint32_t, 4>>(key.destination);
  std::uint64_t hash = std::uint64_t{key.source_port} << 48U | std::uint64_t{key.destination_port} << 32U |
                       std::uint64_t{key.vlan} << 8U | key.protocol;
  for (std::size_t i = 0; i < (key.version == 4 ? 1 : source.size()); ++i)
    hash = fold(hash, std::uint64_t{source[i]} << 32U | destination[i]);
  return fold(hash, 0);
}

// The other way of the connection.
FlowKey reversed(FlowKey key) noexcept;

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
  std::size_t end = 0;  // of the IP packet
};

// `frame` may be only the start of a frame of `length` bytes. Nothing unless it is IP.
std::optional<Datagram> dissect(Bytes frame, std::uint32_t length) noexcept;

// Gives the later fragment in `frame` the connection of the first, and makes all its data payload. Its
// `checksum` is then the offset in the first, or 0 if the datagram has no checksum.
void continue_datagram(Datagram& later, Bytes frame, Bytes first, std::uint32_t first_length) noexcept;

// The data of a TCP segment's option of this kind; empty if the frame has none. `datagram.transport` is not
// 0.
Bytes tcp_option(Bytes frame, const Datagram& datagram, std::uint8_t kind) noexcept;

}  // namespace linksmith::inline packet
