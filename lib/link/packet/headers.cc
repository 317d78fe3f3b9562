#include "link/packet/headers.h"

#include <netinet/in.h>

namespace linksmith::inline packet {
namespace {

// MPLS has no payload type field. Like routers, this guesses from the IP version nibble.
void find_ip_under_labels(Bytes frame, Encapsulation& found) noexcept {
  const std::size_t start = found.network.offset;
  for (std::size_t end = start + mpls_label_size; end < frame.size(); end += mpls_label_size) {
    if ((frame[end - 2] & 1U) == 0) continue;  // not the bottom of the stack
    const unsigned version = frame[end] >> 4U;
    if (version != 4 && version != 6) return;
    found.labels = (end - start) / mpls_label_size;
    found.network = {version == 4 ? ether_type::ipv4 : ether_type::ipv6, end};
    return;
  }
}

void find_ip_in_pppoe(Bytes frame, Encapsulation& found) noexcept {
  constexpr std::uint16_t ppp_ipv4 = 0x21;
  constexpr std::uint16_t ppp_ipv6 = 0x57;
  const std::size_t end = found.network.offset + pppoe_header_size;
  const std::uint16_t protocol = end <= frame.size() ? load16(frame, end - 2) : 0;
  found.pppoe = protocol == ppp_ipv4 || protocol == ppp_ipv6;
  if (found.pppoe) found.network = {protocol == ppp_ipv4 ? ether_type::ipv4 : ether_type::ipv6, end};
}

std::optional<TransportLayer> skip_extension_headers(Bytes frame, TransportLayer next) noexcept {
  constexpr std::size_t unit = 8;
  while (next.fragment != Fragment::later && is_extension_header(next.protocol)) {
    const std::size_t at = next.offset;
    if (at + (next.protocol == IPPROTO_FRAGMENT ? unit : 2) > frame.size()) return std::nullopt;
    if (next.protocol == IPPROTO_FRAGMENT) {
      const unsigned field = load16(frame, at + 2);
      next.fragment = (field & 0xfff8U) != 0 ? Fragment::later
                      : (field & 1U) != 0    ? Fragment::first
                                             : Fragment::none;
      next.datagram_id = load32(frame, at + 4);
      next.offset += unit;
    } else {
      const std::size_t length = frame[at + 1];
      next.offset += next.protocol == IPPROTO_AH ? (length + 2) * 4 : (length + 1) * unit;
    }
    next.protocol = frame[at];
  }
  return next;
}

}  // namespace

bool is_extension_header(unsigned protocol) noexcept {
  return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING || protocol == IPPROTO_FRAGMENT ||
         protocol == IPPROTO_AH || protocol == IPPROTO_DSTOPTS;
}

NetworkLayer skip_vlan_tags(Bytes frame) noexcept {
  std::size_t offset = ethernet_header_size;
  for (; offset <= frame.size(); offset += vlan_tag_size) {
    const std::uint16_t type = load16(frame, offset - 2);
    if (!is_vlan_tag(type) || offset == longest_frame(0)) return {type, offset};
  }
  return {0, offset};
}

Encapsulation find_encapsulation(Bytes frame) noexcept {
  Encapsulation found{.network = {0, ethernet_header_size}};
  NetworkLayer& network = found.network;
  for (; network.offset <= frame.size(); network.offset += vlan_tag_size, ++found.tags) {
    const std::uint16_t type = load16(frame, network.offset - 2);
    if (is_vlan_tag(type) || type == ether_type::early_service_vlan) continue;
    network.type = type;
    break;
  }
  if (is_mpls(network.type)) find_ip_under_labels(frame, found);
  if (network.type == ether_type::pppoe_session) find_ip_in_pppoe(frame, found);
  return found;
}

std::optional<TransportLayer> find_transport_layer(Bytes frame, NetworkLayer network) noexcept {
  const std::size_t start = network.offset;
  if (network.type == ether_type::ipv4 && start + ipv4_header_size <= frame.size())
    return find_ipv4_payload(frame, start);
  if (network.type != ether_type::ipv6 || start + ipv6_header_size > frame.size()) return std::nullopt;
  return skip_extension_headers(frame, {frame[start + 6], start + ipv6_header_size});
}

}  // namespace linksmith::inline packet
