// The frames that belong to flows, as a shadow reads, makes and alters them.
#pragma once

#include <netinet/in.h>

#include <optional>
#include <string_view>
#include <vector>

#include "link/packet/datagram.h"
#include "link/packet/neighbour.h"

namespace linksmith::shadow {

using Frame = std::vector<std::uint8_t>;

struct TcpFields {
  std::uint8_t flags = 0;
  std::uint32_t sequence = 0;
  std::uint32_t acknowledged = 0;
  std::uint16_t window = 0;
};

// It points into its frame, which may be only the start of one of `length` bytes.
struct Packet : TcpFields {
  bool is_tcp() const noexcept { return key.protocol == IPPROTO_TCP; }
  bool is_icmp() const noexcept { return key.protocol == IPPROTO_ICMP || key.protocol == IPPROTO_ICMPV6; }
  bool has(std::uint8_t flag) const noexcept { return (flags & flag) != 0; }
  bool opens() const noexcept { return has(tcp_flag::syn) && !has(tcp_flag::ack); }
  bool accepts() const noexcept { return has(tcp_flag::syn) && has(tcp_flag::ack); }

  // For the first that is seen of a flow: whether it seems to come from the side that was called.
  bool seems_an_answer() const noexcept;
  // What a router or a NAT leaves as it is.
  std::uint64_t fingerprint() const noexcept;

  Bytes frame;
  std::uint32_t length = 0;
  FlowKey key;  // without a VLAN
  std::uint16_t identification = 0;
  bool is_echo_reply = false;
  std::string_view payload;  // as much as the frame has
  std::size_t payload_size = 0;
};

// Nothing for a frame that belongs to no flow: one that is not IP or is for a group, a fragment after the
// first, and ICMP other than echoes.
std::optional<Packet> read_packet(Bytes frame, std::uint32_t length);

struct HashKey {
  std::size_t operator()(const FlowKey& key) const noexcept { return hash_value(key); }
};

IpAddress source_of(const FlowKey& key) noexcept;
IpAddress destination_of(const FlowKey& key) noexcept;
FlowKey key_between(IpAddress source, IpAddress destination, std::uint8_t protocol) noexcept;

// An Ethernet header's addresses and tag.
struct Envelope {
  static Envelope of(Bytes frame) noexcept;
  Envelope returned() const noexcept { return {from, to, vlan}; }

  MacAddress to{};
  MacAddress from{};
  std::uint16_t vlan = 0;
};

struct Draft {
  Envelope envelope;
  FlowKey key;
  TcpFields tcp{};  // of an echo: its number, and `ack` for a reply
  std::string_view payload{};
  std::uint16_t identification = 0;
  std::uint16_t largest_segment = 0;  // for a SYN
};

// TCP, UDP or an ICMP echo.
Frame make_frame(const Draft& draft);

void readdress(MutableBytes frame, const Envelope& envelope) noexcept;
// Gives it the key's addresses and ports, and mends the checksums. The version must be its own.
void translate(MutableBytes frame, const FlowKey& key) noexcept;

}  // namespace linksmith::shadow
