#include "link/packet/tunnel.h"

#include <netinet/in.h>

#include <bit>

namespace linksmith::inline packet {
namespace {

constexpr std::size_t tunnel_header_size = 8;  // the fixed part, for VXLAN, Geneve and GTP-U

// RFC 2784 and RFC 2890. The checksum, the key and the sequence number each add a word.
std::optional<Tunnel> gre_at(Bytes frame, std::size_t start) {
  if (start + 4 > frame.size() || (frame[start + 1] & 7U) != 0) return std::nullopt;
  const auto words = 1 + static_cast<std::size_t>(std::popcount(frame[start] & 0xb0U));
  return Tunnel{.inner = {load16(frame, start + 2), start + 4 * words}};
}

// 3GPP TS 29.281. Any of three flags adds a word, whose last byte starts a chain of extension headers.
std::optional<Tunnel> gtp_at(Bytes frame, std::size_t start) {
  constexpr std::uint8_t user_data = 0xff;
  const unsigned flags = frame[start];
  if (flags >> 4U != 3) return std::nullopt;
  Tunnel tunnel{Tunnel::Id::teid, load32(frame, start + 4)};
  std::size_t end = start + tunnel_header_size + ((flags & 7U) != 0 ? 4 : 0);
  while ((flags & 4U) != 0 && end < frame.size() && frame[end - 1] != 0) {
    if (frame[end] == 0) return tunnel;
    end += std::size_t{4} * frame[end];
  }
  if (frame[start + 1] != user_data || end >= frame.size()) return tunnel;
  const unsigned version = frame[end] >> 4U;
  tunnel.inner = {version == 4 ? ether_type::ipv4 : version == 6 ? ether_type::ipv6 : 0U, end};
  return tunnel;
}

}  // namespace

std::optional<Tunnel> find_tunnel(Bytes frame, const TransportLayer& transport) noexcept {
  constexpr std::uint16_t gtp_port = 2152;
  constexpr std::uint16_t vxlan_port = 4789;
  constexpr std::uint16_t geneve_port = 6081;
  constexpr std::uint16_t linux_vxlan_port = 8472;
  if (transport.fragment == Fragment::later) return std::nullopt;
  if (transport.protocol == IPPROTO_GRE) return gre_at(frame, transport.offset);
  if (transport.protocol == IPPROTO_IPIP || transport.protocol == IPPROTO_IPV6)
    return Tunnel{.inner = {transport.protocol == IPPROTO_IPIP ? ether_type::ipv4 : ether_type::ipv6,
                            transport.offset}};
  const std::size_t start = transport.offset + udp_header_size;
  const std::size_t end = start + tunnel_header_size;
  if (transport.protocol != IPPROTO_UDP || end > frame.size()) return std::nullopt;
  const std::uint16_t port = load16(frame, transport.offset + 2);
  if (port == gtp_port) return gtp_at(frame, start);
  const std::uint32_t vni = load32(frame, start + 4) >> 8U;
  if ((port == vxlan_port || port == linux_vxlan_port) && (frame[start] & 8U) != 0)
    return Tunnel{Tunnel::Id::vni, vni, {Tunnel::bridged, end}};
  if (port != geneve_port || frame[start] >> 6U != 0) return std::nullopt;
  return Tunnel{
      Tunnel::Id::vni, vni, {load16(frame, start + 2), end + std::size_t{4} * (frame[start] & 0x3fU)}};
}

}  // namespace linksmith::inline packet
