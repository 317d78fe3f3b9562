// Parses, builds and rewrites the frames of the connections that a shadow tracks.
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

// A parsed view of a frame. `frame` may be truncated; `length` is the original length.
struct Packet : TcpFields {
  bool is_tcp() const noexcept { return key.protocol == IPPROTO_TCP; }
  bool is_icmp() const noexcept { return key.protocol == IPPROTO_ICMP || key.protocol == IPPROTO_ICMPV6; }
  bool has(std::uint8_t flag) const noexcept { return (flags & flag) != 0; }
  bool opens() const noexcept { return has(tcp_flag::syn) && !has(tcp_flag::ack); }
  bool accepts() const noexcept { return has(tcp_flag::syn) && has(tcp_flag::ack); }

  // For the first packet seen of a connection: guesses whether it comes from the server.
  bool seems_an_answer() const noexcept;
  // A hash of the fields that routers and NATs do not change.
  std::uint64_t fingerprint() const noexcept;

  Bytes frame;
  std::uint32_t length = 0;
  FlowKey key;  // without a VLAN
  std::uint16_t identification = 0;
  bool is_echo_reply = false;
  std::string_view payload;  // may be truncated
  std::size_t payload_size = 0;
};

// Returns nullopt for a frame that belongs to no connection: non-IP, multicast or broadcast, a non-first
// fragment, or ICMP other than echo.
std::optional<Packet> read_packet(Bytes frame, std::uint32_t length);

struct HashKey {
  std::size_t operator()(const FlowKey& key) const noexcept { return hash_value(key); }
};

IpAddress source_of(const FlowKey& key) noexcept;
IpAddress destination_of(const FlowKey& key) noexcept;
FlowKey key_between(IpAddress source, IpAddress destination, std::uint8_t protocol) noexcept;

// An Ethernet header's MAC addresses and VLAN ID.
struct L2Header {
  static L2Header of(Bytes frame) noexcept;
  L2Header returned() const noexcept { return {from, to, vlan}; }

  MacAddress to{};
  MacAddress from{};
  std::uint16_t vlan = 0;
};

struct PacketSpec {
  L2Header l2_header;
  FlowKey key;
  TcpFields tcp{};  // for an ICMP echo: its sequence number, and the `ack` flag for a reply
  std::string_view payload{};
  std::uint16_t identification = 0;
  std::uint16_t mss = 0;  // the MSS option of a SYN; 0 for none
};

// Builds a TCP, UDP or ICMP echo frame.
Frame make_frame(const PacketSpec& spec);

void readdress(MutableBytes frame, const L2Header& l2_header) noexcept;
// Rewrites the addresses and ports to those of `key`, and updates the checksums. The IP versions must match.
void translate(MutableBytes frame, const FlowKey& key) noexcept;

}  // namespace linksmith::shadow
