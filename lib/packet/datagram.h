// An IPv4 or IPv6 packet's connection, and where its payload lies.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "packet/headers.h"

namespace linksmith {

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

  bool operator==(const FlowKey&) const = default;
};

std::size_t hash_value(const FlowKey& key) noexcept;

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

}  // namespace linksmith
