#include "link/packet/neighbour.h"

#include <netinet/icmp6.h>
#include <netinet/in.h>

#include <algorithm>

#include "link/packet/checksum.h"

namespace linksmith::inline packet {
namespace {

constexpr MacAddress broadcast_mac{0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
constexpr std::size_t arp_size = 28;
constexpr std::size_t discovery_size = 24;  // without options
constexpr std::size_t address_option_size = 8;
constexpr Uint128 link_multicast = Uint128{0xff02} << 112U;

void put_address(MutableBytes bytes, std::size_t at, IpAddress address) noexcept {
  std::copy_n(address.bytes().begin(), address.bits() / 8, &bytes[at]);
}

IpAddress address_at(Bytes bytes, std::size_t at, bool v6) noexcept {
  IpAddress address{v6, 0};
  for (const std::uint8_t byte : bytes.subspan(at, address.bits() / 8))
    address.number = address.number << 8U | byte;
  return address;
}

NeighbourFrame arp_frame(const HostIdentity& host, const HostIdentity& target, bool asks) noexcept {
  NeighbourFrame frame{.length = 60};
  const MutableBytes arp = MutableBytes(frame.room)
                               .subspan(write_ethernet_header(
                                   frame.room, host, asks ? broadcast_mac : target.mac, ether_type::arp));
  store32(arp, 0, 1U << 16U | ether_type::ipv4);
  store32(arp, 4, 0x0604'0000U | (asks ? 1U : 2U));
  std::ranges::copy(host.mac, &arp[8]);
  put_address(arp, 14, host.address);
  std::ranges::copy(target.mac, &arp[18]);
  put_address(arp, 24, target.address);
  return frame;
}

HostIdentity multicast_group(Uint128 suffix) noexcept {
  HostIdentity group{{0x33, 0x33}, {true, link_multicast | suffix}};
  store32(group.mac, 2, static_cast<std::uint32_t>(suffix));
  return group;
}

NeighbourFrame discovery_frame(const HostIdentity& host, const HostIdentity& to, std::uint8_t type,
                               std::uint8_t flags, IpAddress target) noexcept {
  constexpr std::size_t size = discovery_size + address_option_size;
  NeighbourFrame frame;
  const std::size_t start = write_ethernet_header(frame.room, host, to.mac, ether_type::ipv6);
  frame.length = start + ipv6_header_size + size;
  const MutableBytes ip = MutableBytes(frame.room).subspan(start, ipv6_header_size + size);
  ip[0] = 0x60;
  store32(ip, 4, size << 16U | IPPROTO_ICMPV6 << 8U | 255U);
  put_address(ip, 8, host.address);
  put_address(ip, 24, to.address);
  const MutableBytes icmp = ip.subspan(ipv6_header_size);
  icmp[0] = type;
  icmp[4] = flags;
  put_address(icmp, 8, target);
  icmp[discovery_size] = type == ND_NEIGHBOR_SOLICIT ? ND_OPT_SOURCE_LINKADDR : ND_OPT_TARGET_LINKADDR;
  icmp[discovery_size + 1] = 1;
  std::ranges::copy(host.mac, &icmp[discovery_size + 2]);
  store16(icmp, 2, 0xffffU - ones_complement_sum(ip.subspan(8), size + IPPROTO_ICMPV6));
  return frame;
}

constexpr std::uint8_t solicited = 0x40;
constexpr std::uint8_t overrides = 0x20;

}  // namespace

std::size_t write_ethernet_header(MutableBytes frame, const HostIdentity& from, const MacAddress& to,
                                  std::uint16_t type) noexcept {
  std::ranges::copy(to, frame.begin());
  std::ranges::copy(from.mac, &frame[to.size()]);
  const std::size_t tag = from.vlan == 0 ? 0 : vlan_tag_size;
  if (tag != 0) store32(frame, ether_type_offset, std::size_t{ether_type::vlan} << 16U | from.vlan);
  store16(frame, ether_type_offset + tag, type);
  return ethernet_header_size + tag;
}

NeighbourFrame neighbour_announcement(const HostIdentity& host) noexcept {
  return host.address.v6
             ? discovery_frame(host, multicast_group(1), ND_NEIGHBOR_ADVERT, overrides, host.address)
             : neighbour_request(host, host.address);
}

NeighbourFrame neighbour_request(const HostIdentity& host, IpAddress wanted) noexcept {
  if (!wanted.v6) return arp_frame(host, {{}, wanted}, true);
  const HostIdentity group = multicast_group(Uint128{0x1ff} << 24U | (wanted.number & 0xff'ffffU));
  return discovery_frame(host, group, ND_NEIGHBOR_SOLICIT, 0, wanted);
}

NeighbourFrame neighbour_reply(const HostIdentity& host, const HostIdentity& asker) noexcept {
  if (!host.address.v6) return arp_frame(host, asker, false);
  // A solicitation for duplicate address detection has the unspecified source address.
  if (asker.address.number == 0) return neighbour_announcement(host);
  return discovery_frame(host, asker, ND_NEIGHBOR_ADVERT, solicited | overrides, host.address);
}

std::optional<NeighbourMessage> read_neighbour_message(Bytes frame) noexcept {
  const NetworkLayer network = find_network_layer(frame);
  if (network.type != ether_type::arp && network.type != ether_type::ipv6) return std::nullopt;
  const Bytes packet = frame.subspan(network.offset);
  NeighbourMessage message;
  if (network.offset > ethernet_header_size)
    message.sender.vlan = load16(frame, ethernet_header_size) & 0xfffU;
  if (network.type == ether_type::arp) {
    if (packet.size() < arp_size || load32(packet, 2) != (ether_type::ipv4 << 16U | 0x0604U))
      return std::nullopt;
    std::copy_n(&packet[8], message.sender.mac.size(), message.sender.mac.begin());
    message.sender.address = address_at(packet, 14, false);
    if (load16(packet, 6) == 1) message.wanted = address_at(packet, 24, false);
    return message;
  }
  if (packet.size() < ipv6_header_size + discovery_size || packet[6] != IPPROTO_ICMPV6) return std::nullopt;
  const std::uint8_t type = packet[ipv6_header_size];
  if (type != ND_NEIGHBOR_SOLICIT && type != ND_NEIGHBOR_ADVERT) return std::nullopt;
  const IpAddress target = address_at(packet, ipv6_header_size + 8, true);
  std::copy_n(&frame[6], message.sender.mac.size(), message.sender.mac.begin());
  // A router with a virtual MAC address sends from its real one, and gives the virtual one in an option.
  if (const Bytes option = packet.subspan(ipv6_header_size + discovery_size);
      option.size() >= address_option_size && option[0] <= ND_OPT_TARGET_LINKADDR)
    std::copy_n(&option[2], message.sender.mac.size(), message.sender.mac.begin());
  message.sender.address = type == ND_NEIGHBOR_ADVERT ? target : address_at(packet, 8, true);
  if (type == ND_NEIGHBOR_SOLICIT) message.wanted = target;
  return message;
}

}  // namespace linksmith::inline packet
