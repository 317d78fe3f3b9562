#include "link/packet/too_big.h"

#include <netinet/icmp6.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>

#include <algorithm>

#include "link/packet/checksum.h"

namespace linksmith::inline packet {
namespace {

constexpr std::size_t icmp_header_size = 8;
constexpr std::size_t most_ipv6_size = 1280;
constexpr std::size_t most_ipv4_size = 576;
constexpr std::uint8_t hop_limit = 64;

// No error answers an error (RFC 1812, RFC 4443), and IPv4 answers only a packet that may not be fragmented.
bool deserves_answer(Bytes frame, NetworkLayer network, const TransportLayer& transport) {
  const bool is_v4 = network.type == ether_type::ipv4;
  if ((frame[0] & 1U) != 0 ||
      (is_v4 && ((frame[network.offset + 6] & 0x40U) == 0 || transport.fragment == Fragment::later)))
    return false;
  if (transport.protocol != (is_v4 ? int{IPPROTO_ICMP} : int{IPPROTO_ICMPV6}) ||
      transport.fragment == Fragment::later || transport.offset >= frame.size())
    return true;
  const std::uint8_t type = frame[transport.offset];
  return is_v4 ? type == ICMP_ECHO || type == ICMP_ECHOREPLY : type >= ICMP6_ECHO_REQUEST;
}

}  // namespace

std::size_t write_too_big(Bytes frame, std::uint32_t mtu, TooBigFrame& answer) noexcept {
  const Encapsulation around = find_encapsulation(frame);
  const std::size_t start = around.network.offset;
  const std::optional<TransportLayer> transport = find_transport_layer(frame, around.network);
  // MPLS labels lead only one way.
  if (!transport || around.labels != 0 || start + most_ipv6_size > answer.size() ||
      !deserves_answer(frame, around.network, *transport))
    return 0;
  const bool is_v4 = around.network.type == ether_type::ipv4;
  const std::size_t header = is_v4 ? ipv4_header_size : ipv6_header_size;
  const Bytes packet = frame.subspan(start);
  const std::size_t size =
      std::min(header + icmp_header_size + packet.size(), is_v4 ? most_ipv4_size : most_ipv6_size);
  std::copy_n(frame.begin(), start, answer.begin());
  std::swap_ranges(answer.begin(), answer.begin() + 6, answer.begin() + 6);
  if (around.pppoe) store16(answer, start - 4, size + 2);
  mtu -= static_cast<std::uint32_t>(start - std::min(skip_vlan_tags(frame).offset, longest_frame(0)));

  const MutableBytes ip = MutableBytes(answer).subspan(start, size);
  const MutableBytes icmp = ip.subspan(header);
  std::fill_n(ip.begin(), header + icmp_header_size, 0);
  std::copy_n(packet.begin(), icmp.size() - icmp_header_size, icmp.begin() + icmp_header_size);
  const std::size_t width = is_v4 ? 4 : 16;
  const std::size_t source = header - 2 * width;
  std::copy_n(&packet[source + width], width, &ip[source]);
  std::copy_n(&packet[source], width, &ip[source + width]);
  store32(icmp, 4, mtu);
  std::uint64_t pseudo_header = 0;
  if (is_v4) {
    store32(ip, 0, 0x45c00000 | size);
    store16(ip, 8, std::size_t{hop_limit} << 8U | IPPROTO_ICMP);
    store16(ip, 10, 0xffffU - ones_complement_sum(ip.first(header)));
    store16(icmp, 0, std::size_t{ICMP_DEST_UNREACH} << 8U | ICMP_FRAG_NEEDED);
  } else {
    ip[0] = 0x60;
    store32(ip, 4, icmp.size() << 16U | std::size_t{IPPROTO_ICMPV6} << 8U | hop_limit);
    icmp[0] = ICMP6_PACKET_TOO_BIG;
    pseudo_header = ones_complement_sum(ip.subspan(source, 2 * width), icmp.size() + IPPROTO_ICMPV6);
  }
  store16(icmp, 2, 0xffffU - ones_complement_sum(icmp, pseudo_header));
  return start + size;
}

}  // namespace linksmith::inline packet
