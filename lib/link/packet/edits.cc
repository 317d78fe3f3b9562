#include "link/packet/edits.h"

#include <netinet/in.h>

#include <algorithm>

#include "link/packet/checksum.h"

namespace linksmith::inline packet {
namespace {

// The mask of the ECN field in the second byte of the IP header; 0 if there is no IP header.
std::uint8_t ecn_mask(Bytes frame, NetworkLayer network) {
  if (network.type == ether_type::ipv4) return network.offset + ipv4_header_size <= frame.size() ? 0x03 : 0;
  return network.type == ether_type::ipv6 && network.offset + ipv6_header_size <= frame.size() ? 0x30 : 0;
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

bool is_ecn_capable(Bytes frame) noexcept {
  const NetworkLayer network = find_network_layer(frame);
  const std::uint8_t mask = ecn_mask(frame, network);
  return mask != 0 && (frame[network.offset + 1] & mask) != 0;
}

void mark_congestion(MutableBytes frame) noexcept {
  const NetworkLayer network = find_network_layer(frame);
  std::uint8_t& field = frame[network.offset + 1];
  const std::uint8_t before = field;
  field |= ecn_mask(frame, network);
  if (network.type != ether_type::ipv4 || field == before) return;
  const std::size_t checksum = network.offset + 10;
  store16(frame, checksum, updated_checksum(load16(frame, checksum), 1, before, field));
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
