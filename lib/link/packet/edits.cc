#include "link/packet/edits.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>

#include "link/packet/checksum.h"

namespace linksmith::inline packet {
namespace {

bool holds_ip_header(Bytes frame, NetworkLayer network) {
  return (network.type == ether_type::ipv4 && network.offset + ipv4_header_size <= frame.size()) ||
         (network.type == ether_type::ipv6 && network.offset + ipv6_header_size <= frame.size());
}

// The incremental update of RFC 1624, for a byte at `offset` from the start of what the checksum covers.
std::uint16_t updated_checksum(std::uint16_t checksum, std::size_t offset, std::uint8_t before,
                               std::uint8_t after) {
  const unsigned shift = offset % 2 == 0 ? 8 : 0;
  const std::uint64_t sum =
      (0xffffU - checksum) + (0xffffU - (unsigned{before} << shift)) + (unsigned{after} << shift);
  return static_cast<std::uint16_t>(~ones_complement_sum({}, sum));
}

}  // namespace

std::uint8_t ecn_of(Bytes frame) noexcept {
  const NetworkLayer network = find_network_layer(frame);
  if (!holds_ip_header(frame, network)) return 0;
  return frame[network.offset + 1] >> (network.type == ether_type::ipv4 ? 0U : 4U) & 3U;
}

void set_traffic_class(MutableBytes frame, std::uint8_t mask, std::uint8_t bits) noexcept {
  const NetworkLayer network = find_network_layer(frame);
  if (!holds_ip_header(frame, network)) return;
  const unsigned shift = network.type == ether_type::ipv4 ? 0 : 4;
  const std::uint8_t before = frame[network.offset + 1];
  store16(frame, network.offset,
          (load16(frame, network.offset) & ~(unsigned{mask} << shift)) | unsigned{bits} << shift);
  const std::uint8_t after = frame[network.offset + 1];
  if (network.type != ether_type::ipv4 || after == before) return;
  const std::size_t checksum = network.offset + 10;
  store16(frame, checksum, updated_checksum(load16(frame, checksum), 1, before, after));
}

void set_vlan_priority(MutableBytes frame, std::uint8_t pcp) noexcept {
  if (frame.size() <= ethernet_header_size || find_encapsulation(frame).tags == 0) return;
  frame[ethernet_header_size] =
      static_cast<std::uint8_t>(unsigned{pcp} << 5U | (frame[ethernet_header_size] & 0x1fU));
}

void clamp_mss(MutableBytes frame, std::uint32_t length, std::uint16_t most) noexcept {
  const std::optional<Datagram> datagram = dissect(frame, length);
  if (!datagram || datagram->flow.protocol != IPPROTO_TCP || datagram->transport == 0 ||
      (frame[datagram->transport + 13] & tcp_flag::syn) == 0)
    return;
  const Bytes option = tcp_option(frame, *datagram, TCPOPT_MAXSEG);
  if (option.size() != 2 || load16(option, 0) <= most) return;
  const auto at = static_cast<std::size_t>(option.data() - frame.data());
  const std::array before{option[0], option[1]};
  store16(frame, at, most);
  for (std::size_t i = 0; i < before.size(); ++i) {
    store16(frame, datagram->checksum,
            updated_checksum(load16(frame, datagram->checksum), at + i - datagram->transport, before[i],
                             frame[at + i]));
  }
}

void flip_bit(MutableBytes frame, std::uint64_t bit) noexcept {
  if (bit / 8 < frame.size()) frame[bit / 8] ^= static_cast<std::uint8_t>(0x80U >> bit % 8);
}

void flip_payload_bit(MutableBytes frame, const Datagram& datagram, std::uint64_t bit) noexcept {
  const std::size_t at = datagram.payload + bit / 8;
  if (at >= frame.size()) return;
  const std::uint8_t before = frame[at];
  flip_bit(frame.subspan(datagram.payload), bit);
  if (datagram.fragment == Fragment::later) {
    // A fragment's data starts on a multiple of 8 bytes.
    const std::size_t word = at - bit / 8 % 2;
    const std::size_t other = word >= datagram.payload + 2 ? word - 2 : word + 2;
    if (datagram.checksum != 0 && other + 2 <= std::min(frame.size(), datagram.end))
      store16(frame, other, updated_checksum(load16(frame, other), at - word, before, frame[at]));
    return;
  }
  const std::uint16_t old = load16(frame, datagram.checksum);
  // To UDP, 0 means that there is no checksum.
  const bool udp = datagram.flow.protocol == IPPROTO_UDP;
  if (udp && old == 0) return;
  const std::uint16_t checksum = updated_checksum(old, at - datagram.transport, before, frame[at]);
  store16(frame, datagram.checksum, udp && checksum == 0 ? 0xffff : checksum);
}

}  // namespace linksmith::inline packet
