#include "packet/headers.h"

#include <netinet/in.h>

namespace linksmith {

NetworkLayer find_network_layer(Bytes frame) noexcept {
  std::size_t offset = ethernet_header_size;
  for (; offset <= frame.size(); offset += vlan_tag_size) {
    const std::uint16_t type = load16(frame, offset - 2);
    if (!is_vlan_tag(type) || offset == longest_frame(0)) return {type, offset};
  }
  return {0, offset};
}

std::optional<TransportLayer> find_transport_layer(Bytes frame, NetworkLayer network) noexcept {
  const std::size_t start = network.offset;
  if (network.type == ether_type::ipv4 && start + ipv4_header_size <= frame.size()) {
    const std::size_t size = std::size_t{frame[start] & 0x0fU} * 4;
    if (size < ipv4_header_size) return std::nullopt;
    return TransportLayer{frame[start + 9], start + size};
  }
  if (network.type != ether_type::ipv6 || start + ipv6_header_size > frame.size()) return std::nullopt;
  TransportLayer next{frame[start + 6], start + ipv6_header_size};
  while (next.protocol == IPPROTO_HOPOPTS || next.protocol == IPPROTO_ROUTING ||
         next.protocol == IPPROTO_DSTOPTS) {
    if (next.offset + 2 > frame.size()) return std::nullopt;
    next = {frame[next.offset], next.offset + (std::size_t{frame[next.offset + 1]} + 1) * 8};
  }
  return next;
}

}  // namespace linksmith
