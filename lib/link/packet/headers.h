// Offsets and field access for the few protocol headers that linksmith looks at.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace linksmith::inline packet {

using Bytes = std::span<const std::uint8_t>;
using MutableBytes = std::span<std::uint8_t>;

inline constexpr std::size_t ether_type_offset = 12;
inline constexpr std::size_t ethernet_header_size = 14;
inline constexpr std::size_t vlan_tag_size = 4;
inline constexpr std::size_t ipv4_header_size = 20;
inline constexpr std::size_t ipv6_header_size = 40;
inline constexpr std::size_t tcp_header_size = 20;
inline constexpr std::size_t udp_header_size = 8;
inline constexpr std::size_t mpls_label_size = 4;
inline constexpr std::size_t pppoe_header_size = 8;  // with PPP's protocol field

inline constexpr std::uint32_t ethernet_mtu = 1500;

// The longest frame that an MTU allows, without the FCS. Two VLAN tags do not count against the MTU.
constexpr std::size_t longest_frame(std::size_t mtu) noexcept {
  return mtu + ethernet_header_size + 2 * vlan_tag_size;
}

// On a wire, a frame also has an FCS, a preamble and a gap after it, and a short one is padded.
inline constexpr std::uint32_t wire_overhead = 24;
constexpr std::uint32_t wire_bytes(std::uint32_t length) noexcept {
  return (length < 60 ? 60 : length) + wire_overhead;
}

namespace ether_type {
inline constexpr std::uint16_t ipv4 = 0x0800;
inline constexpr std::uint16_t arp = 0x0806;
inline constexpr std::uint16_t vlan = 0x8100;
inline constexpr std::uint16_t ipv6 = 0x86dd;
inline constexpr std::uint16_t mpls = 0x8847;
inline constexpr std::uint16_t mpls_multicast = 0x8848;
inline constexpr std::uint16_t pppoe_session = 0x8864;
inline constexpr std::uint16_t service_vlan = 0x88a8;
inline constexpr std::uint16_t early_service_vlan = 0x9100;  // QinQ before 802.1ad
}  // namespace ether_type

namespace tcp_flag {
inline constexpr std::uint8_t fin = 1;
inline constexpr std::uint8_t syn = 2;
inline constexpr std::uint8_t reset = 4;
inline constexpr std::uint8_t push = 8;
inline constexpr std::uint8_t ack = 16;
}  // namespace tcp_flag

constexpr bool is_vlan_tag(std::uint16_t type) noexcept {
  return type == ether_type::vlan || type == ether_type::service_vlan;
}

constexpr bool is_mpls(unsigned type) noexcept {
  return type == ether_type::mpls || type == ether_type::mpls_multicast;
}

// Network byte order. The caller has checked the bounds.
constexpr std::uint16_t load16(Bytes bytes, std::size_t at) noexcept {
  return static_cast<std::uint16_t>(bytes[at] << 8U | bytes[at + 1]);
}

constexpr std::uint32_t load32(Bytes bytes, std::size_t at) noexcept {
  return std::uint32_t{load16(bytes, at)} << 16U | load16(bytes, at + 2);
}

constexpr void store16(MutableBytes bytes, std::size_t at, std::size_t value) noexcept {
  bytes[at] = static_cast<std::uint8_t>(value >> 8U);
  bytes[at + 1] = static_cast<std::uint8_t>(value);
}

constexpr void store32(MutableBytes bytes, std::size_t at, std::size_t value) noexcept {
  store16(bytes, at, value >> 16U);
  store16(bytes, at + 2, value);
}

struct NetworkLayer {
  unsigned type;  // the EtherType; as 16 bits, passing it in a register would stall store forwarding
  std::size_t offset;
};

// What follows the Ethernet header and up to two VLAN tags. The type is 0 if the frame ends first.
NetworkLayer skip_vlan_tags(Bytes frame) noexcept;

// The headers between Ethernet and the network layer: VLAN tags, and then MPLS labels or PPPoE.
struct Encapsulation {
  std::size_t tags = 0;
  std::size_t labels = 0;
  bool pppoe = false;
  // MPLS and PPPoE are skipped only if they carry IP; otherwise this holds their own type and offset.
  NetworkLayer network{};
};

// Whether the frame may have VLAN, MPLS, PPPoE or IPv6 extension headers before its transport header.
constexpr bool may_hide_transport(Bytes frame) noexcept {
  const std::uint16_t type = frame.size() < ethernet_header_size ? 0 : load16(frame, ether_type_offset);
  return type >= ether_type::vlan;  // IPv4 and ARP have lower EtherTypes than all of those
}

constexpr bool may_be_ip(std::uint16_t type) noexcept {
  return type == ether_type::ipv4 || type >= ether_type::vlan;
}

// Whether the frame is IPv6 with TCP or UDP directly after the fixed header.
constexpr bool is_plain_ipv6(Bytes frame) noexcept {
  constexpr std::size_t next_header = ethernet_header_size + 6;
  return frame.size() > next_header && load16(frame, ether_type_offset) == ether_type::ipv6 &&
         (frame[next_header] == 6 || frame[next_header] == 17);
}

constexpr bool may_be_fragment(Bytes frame) noexcept {
  constexpr std::size_t fields = ethernet_header_size + 6;
  return frame.size() >= fields + 2 && (load16(frame, ether_type_offset) == ether_type::ipv4
                                            ? (load16(frame, fields) & 0x3fffU) != 0
                                            : may_hide_transport(frame) && !is_plain_ipv6(frame));
}

Encapsulation find_encapsulation(Bytes frame) noexcept;

inline NetworkLayer find_network_layer(Bytes frame) noexcept { return find_encapsulation(frame).network; }

enum class Fragment : std::uint8_t { none, first, later };

struct TransportLayer {
  std::uint8_t protocol;
  std::size_t offset;  // may lie past the end of the frame; in a later fragment, its data starts here
  Fragment fragment = Fragment::none;
  std::uint32_t datagram_id = 0;  // a fragment's Identification field
};

// Whether a protocol number is an IPv6 extension header. ESP does not count, since it encrypts what follows.
bool is_extension_header(unsigned protocol) noexcept;

// The frame must hold the fixed part of an IPv4 header at `start`.
constexpr std::optional<TransportLayer> find_ipv4_payload(Bytes frame, std::size_t start) noexcept {
  const std::size_t size = std::size_t{frame[start] & 0x0fU} * 4;
  if (size < ipv4_header_size) return std::nullopt;
  const unsigned flags = load16(frame, start + 6);
  const Fragment fragment = (flags & 0x1fffU) != 0   ? Fragment::later
                            : (flags & 0x2000U) != 0 ? Fragment::first
                                                     : Fragment::none;
  return TransportLayer{frame[start + 9], start + size, fragment, load16(frame, start + 4)};
}

// What follows an IPv4 header, or an IPv6 header and its extension headers.
std::optional<TransportLayer> find_transport_layer(Bytes frame, NetworkLayer network) noexcept;

}  // namespace linksmith::inline packet
