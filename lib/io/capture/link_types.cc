#include "io/capture/link_types.h"

#include <net/if_arp.h>
#include <pcap/pcap.h>
#include <pcap/sll.h>

#include <algorithm>

namespace linksmith::inline capture {

std::optional<std::size_t> foreign_header_size(int link_type) noexcept {
  if (link_type == DLT_LINUX_SLL) return SLL_HDR_LEN;
  if (link_type == DLT_LINUX_SLL2) return SLL2_HDR_LEN;
  if (link_type == DLT_NULL || link_type == DLT_LOOP) return 4;
  if (link_type == DLT_RAW || link_type == DLT_IPV4 || link_type == DLT_IPV6) return 0;
  return std::nullopt;
}

std::array<std::uint8_t, ethernet_header_size> ethernet_header_for(int link_type, Bytes packet) noexcept {
  constexpr std::size_t address_size = 6;
  std::array<std::uint8_t, ethernet_header_size> header{2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1};
  const std::size_t size = foreign_header_size(link_type).value_or(0);
  if (packet.size() < size) return header;
  if (link_type != DLT_LINUX_SLL && link_type != DLT_LINUX_SLL2) {
    const bool is_ipv6 = packet.size() > size && packet[size] >> 4U == 6;
    store16(header, ether_type_offset, is_ipv6 ? ether_type::ipv6 : ether_type::ipv4);
    return header;
  }
  const bool second = link_type == DLT_LINUX_SLL2;
  store16(header, ether_type_offset, load16(packet, second ? 0 : 14));
  const std::uint16_t hardware = load16(packet, second ? 8 : 2);
  if (hardware == ARPHRD_ETHER) std::copy_n(&packet[second ? 12 : 6], address_size, &header[address_size]);
  // A capture on the loopback interface itself has all-zero MAC addresses too.
  if (hardware == ARPHRD_LOOPBACK) std::fill_n(header.begin(), 2 * address_size, 0);
  if (packet[second ? 10 : 1] == LINUX_SLL_BROADCAST) std::fill_n(header.begin(), address_size, 0xff);
  return header;
}

}  // namespace linksmith::inline capture
