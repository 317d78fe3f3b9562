#include "link/packet/segmenter.h"

#include <netinet/in.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>

#include "link/packet/checksum.h"

namespace linksmith::inline packet {
namespace {

constexpr std::size_t tcp_checksum_offset = 16;
constexpr std::size_t udp_checksum_offset = 6;
constexpr std::size_t sctp_checksum_offset = 8;
constexpr unsigned tcp_fin_and_push = tcp_flag::fin | tcp_flag::push;
constexpr unsigned tcp_window_reduced = 0x80;
constexpr unsigned gre_has_checksum = 0x80;

using Crc32c = boost::crc_optimal<32, 0x1edc6f41, 0xffffffff, 0xffffffff, true, true>;

// Writes the checksum of `covered` at offset `field`. The field's current value is included in the sum.
void write_checksum(MutableBytes covered, std::size_t field, std::uint64_t carried = 0) noexcept {
  const auto checksum = static_cast<std::uint16_t>(~ones_complement_sum(covered, carried));
  const bool reads_as_absent = checksum == 0 && field == udp_checksum_offset;
  store16(covered, field, reads_as_absent ? 0xffff : checksum);
}

void write_transport_checksum(MutableBytes frame, NetworkLayer ip, TransportLayer transport) noexcept {
  const MutableBytes covered = frame.subspan(transport.offset);
  const bool udp = transport.protocol == IPPROTO_UDP;
  const std::size_t field = udp ? udp_checksum_offset : tcp_checksum_offset;
  const Bytes addresses =
      ip.type == ether_type::ipv4 ? frame.subspan(ip.offset + 12, 8) : frame.subspan(ip.offset + 8, 32);
  store16(covered, field, 0);
  write_checksum(covered, field, ones_complement_sum(addresses, transport.protocol + covered.size()));
}

// The kernel does not say what kind of tunnel it is. The inner IP header is the one that ends at `transport`
// and whose length reaches the end of the packet.
std::optional<NetworkLayer> find_inner_ip(Bytes packet, std::size_t lowest, std::size_t transport) noexcept {
  for (std::size_t size = ipv4_header_size; lowest + size <= transport; size += 4) {
    const std::size_t at = transport - size;
    const bool v6 = packet[at] >> 4U == 6;
    if (!v6 && packet[at] >> 4U != 4) continue;
    const NetworkLayer ip{v6 ? ether_type::ipv6 : ether_type::ipv4, at};
    const std::size_t length = v6 ? load16(packet, at + 4) + ipv6_header_size : load16(packet, at + 2);
    const std::optional<TransportLayer> next = find_transport_layer(packet, ip);
    if (next && next->offset == transport && at + length == packet.size()) return ip;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Segmenter> Segmenter::open(Bytes packet, const Offloads& offloads) noexcept {
  Segmenter segmenter;
  segmenter.packet_ = packet;
  segmenter.offloads_ = offloads;
  segmenter.done_ = false;
  const std::size_t field_size = offloads.checksum_offset == sctp_checksum_offset ? 4 : 2;
  if (offloads.needs_checksum &&
      offloads.checksum_start + offloads.checksum_offset + field_size > packet.size()) {
    return std::nullopt;
  }
  if (offloads.segment_size != 0 && !segmenter.find_headers()) return std::nullopt;
  return segmenter;
}

bool Segmenter::find_headers() noexcept {
  const Encapsulation around = find_encapsulation(packet_);
  outer_ = inner_ = around.network;
  in_pppoe_ = around.pppoe;
  const std::optional<TransportLayer> after_outer = find_transport_layer(packet_, outer_);
  if (!after_outer || after_outer->fragment != Fragment::none) return false;
  tunnel_ = *after_outer;
  transport_ = offloads_.needs_checksum ? offloads_.checksum_start : tunnel_.offset;
  const std::size_t least = offloads_.udp_segments ? udp_header_size : tcp_header_size;
  if (transport_ + least > packet_.size()) return false;
  if (transport_ != tunnel_.offset) {
    const std::optional<NetworkLayer> inner = find_inner_ip(packet_, tunnel_.offset, transport_);
    if (!inner) return false;
    inner_ = *inner;
  } else if (tunnel_.protocol != (offloads_.udp_segments ? IPPROTO_UDP : IPPROTO_TCP)) {
    return false;
  }
  const std::size_t size = offloads_.udp_segments ? least : std::size_t{packet_[transport_ + 12]} / 16 * 4;
  header_size_ = transport_ + size;
  return size >= least && header_size_ <= packet_.size();
}

std::size_t Segmenter::next(MutableBytes out) noexcept {
  const bool whole = offloads_.segment_size == 0;
  const Bytes headers = packet_.first(header_size_);
  const Bytes rest = packet_.subspan(header_size_ + index_ * offloads_.segment_size);
  const Bytes payload = whole ? rest : rest.first(std::min(rest.size(), offloads_.segment_size));
  const std::size_t length = headers.size() + payload.size();
  done_ = payload.size() == rest.size();
  if (length > out.size()) {
    std::ranges::copy(packet_.first(out.size()), out.begin());
  } else {
    std::ranges::copy(payload, std::ranges::copy(headers, out.begin()).out);
    if (!whole) {
      finish_segment(out.first(length));
    } else if (offloads_.needs_checksum) {
      finish_checksum(out.first(length));
    }
  }
  ++index_;
  return length;
}

void Segmenter::finish_checksum(MutableBytes frame) const noexcept {
  const MutableBytes covered = frame.subspan(offloads_.checksum_start);
  if (offloads_.checksum_offset != sctp_checksum_offset) {
    write_checksum(covered, offloads_.checksum_offset);  // the field already holds the pseudo-header's sum
    return;
  }
  store32(covered, sctp_checksum_offset, 0);
  Crc32c crc;
  crc.process_bytes(covered.data(), covered.size());
  boost::endian::store_little_u32(&covered[sctp_checksum_offset], crc.checksum());
}

void Segmenter::finish_segment(MutableBytes frame) const noexcept {
  finish_ip(frame, inner_);
  if (offloads_.udp_segments) {
    store16(frame, transport_ + 4, frame.size() - transport_);
    write_transport_checksum(frame, inner_, {IPPROTO_UDP, transport_});
  } else {
    store32(frame, transport_ + 4, load32(frame, transport_ + 4) + index_ * offloads_.segment_size);
    const unsigned cleared = (done_ ? 0 : tcp_fin_and_push) | (index_ == 0 ? 0 : tcp_window_reduced);
    frame[transport_ + 13] &= static_cast<std::uint8_t>(~cleared);
    write_transport_checksum(frame, inner_, {IPPROTO_TCP, transport_});
  }
  if (inner_.offset != outer_.offset) finish_tunnel(frame);
  if (in_pppoe_) store16(frame, outer_.offset - 4, frame.size() - outer_.offset + 2);
}

void Segmenter::finish_ip(MutableBytes frame, NetworkLayer ip) const noexcept {
  const MutableBytes packet = frame.subspan(ip.offset);
  if (ip.type == ether_type::ipv6) {
    store16(packet, 4, packet.size() - ipv6_header_size);
    return;
  }
  store16(packet, 2, packet.size());
  store16(packet, 4, load16(packet, 4) + index_);
  store16(packet, 10, 0);
  write_checksum(packet.first(std::size_t{packet[0] & 0x0fU} * 4), 10);
}

void Segmenter::finish_tunnel(MutableBytes frame) const noexcept {
  finish_ip(frame, outer_);
  const MutableBytes tunnel = frame.subspan(tunnel_.offset);
  if (tunnel_.protocol == IPPROTO_UDP) {
    store16(tunnel, 4, tunnel.size());
    if (load16(tunnel, udp_checksum_offset) != 0) write_transport_checksum(frame, outer_, tunnel_);
  } else if (tunnel_.protocol == IPPROTO_GRE && (tunnel[0] & gre_has_checksum) != 0) {
    store32(tunnel, 4, 0);
    write_checksum(tunnel, 4);
  }
}

}  // namespace linksmith::inline packet
