// A frame's header fields at fixed offsets, whatever its encapsulation. A FieldMatch tests these bytes.
#pragma once

#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "link/packet/headers.h"

namespace linksmith::inline packet {

// Numbers are big-endian. A field that the frame lacks is 0. Where 0 is also a value, a field that the frame
// has gets the `present` bit of its first byte.
namespace field {
inline constexpr std::uint8_t present = 0x80;
inline constexpr std::size_t vlan = 0;    // 2 bytes; of the outer tag
inline constexpr std::size_t pcp = 2;     // 0 without a tag
inline constexpr std::size_t tunnel = 3;  // a Tunnel::Id
inline constexpr std::size_t mpls = 4;    // 4 bytes, with `present`; the top label
inline constexpr std::size_t tunnel_id = 8;
inline constexpr std::size_t type = ether_type_offset;  // 0 unless it is IP
inline constexpr std::size_t dscp = 14;                 // with `present`
inline constexpr std::size_t ecn = 15;                  // with `present`
inline constexpr std::size_t has_inner = 16;            // 1 if the inner fields are those of a packet
inline constexpr std::size_t protocol = 18;             // 2 bytes, with `present`
inline constexpr std::size_t source_port = 20;
inline constexpr std::size_t destination_port = 22;
inline constexpr std::size_t source = 24;  // an IPv4 address takes the first four of the 16 bytes
inline constexpr std::size_t destination = 40;
inline constexpr std::size_t layer_size = 56;  // the same fields of a tunnel's inner packet follow
}  // namespace field

using HeaderFields = std::array<std::uint8_t, 2 * field::layer_size>;

// Fills in the fields of an IP packet, whose headers `transport` was found in.
[[gnu::always_inline]] inline void read_ip_fields(Bytes frame, NetworkLayer network,
                                                  const TransportLayer& transport,
                                                  std::uint8_t* to) noexcept {
  const std::uint8_t* const ip = &frame[network.offset];
  const bool is_v4 = network.type == ether_type::ipv4;
  const unsigned traffic_class = is_v4 ? ip[1] : load16(frame, network.offset) >> 4U & 0xffU;
  // Each word is stored whole, as the classifier will load it.
  const std::uint32_t classes = htonl(network.type << 16U | (field::present | traffic_class >> 2U) << 8U |
                                      field::present | (traffic_class & 3U));
  const std::uint32_t protocol = htonl(unsigned{field::present} << 8U | transport.protocol);
  std::memcpy(to + field::type, &classes, 4);
  std::memcpy(to + field::protocol - 2, &protocol, 4);
  const bool has_ports = transport.protocol == IPPROTO_TCP || transport.protocol == IPPROTO_UDP ||
                         transport.protocol == IPPROTO_SCTP;
  if (has_ports && transport.fragment != Fragment::later && transport.offset + 4 <= frame.size())
    std::memcpy(to + field::source_port, &frame[transport.offset], 4);
  if (is_v4) {
    std::memcpy(to + field::source, ip + 12, 4);
    std::memcpy(to + field::destination, ip + 16, 4);
  } else {
    std::memcpy(to + field::source, ip + 8, 32);
  }
}

void read_any_fields(Bytes frame, std::uint8_t* to, bool into_tunnels) noexcept;

// `pcp` is that of a VLAN tag that a trunk has stripped, or 0. The fields from `field::layer_size` on are set
// only with `into_tunnels`.
[[gnu::always_inline]] inline void read_fields(Bytes frame, std::uint8_t pcp, bool into_tunnels,
                                               std::uint8_t* to) noexcept {
  constexpr NetworkLayer plain{ether_type::ipv4, ethernet_header_size};
  std::memset(to, 0, field::layer_size);
  if (!into_tunnels && frame.size() >= plain.offset + ipv4_header_size &&
      load16(frame, ether_type_offset) == plain.type) [[likely]] {
    if (const std::optional<TransportLayer> transport = find_ipv4_payload(frame, plain.offset))
      read_ip_fields(frame, plain, *transport, to);
  } else {
    read_any_fields(frame, to, into_tunnels);
  }
  if (pcp != 0) to[field::pcp] = pcp;
}

}  // namespace linksmith::inline packet
