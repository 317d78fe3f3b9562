#include "link/packet/coalescer.h"

#include <netinet/in.h>

#include <algorithm>

#include "link/packet/checksum.h"

namespace linksmith::inline packet {
namespace {

constexpr std::size_t ip_start = ethernet_header_size;

// Accepts only an untagged TCP segment that has data and no IP options.
std::optional<Coalesced> layout_of(Bytes frame) noexcept {
  if (frame.size() <= ip_start + ipv6_header_size + tcp_header_size) return std::nullopt;
  const std::uint16_t type = load16(frame, ether_type_offset);
  const bool ipv6 = type == ether_type::ipv6 && frame[ip_start + 6] == IPPROTO_TCP;
  const bool ipv4 = type == ether_type::ipv4 && frame[ip_start] == 0x45 &&
                    frame[ip_start + 9] == IPPROTO_TCP && (load16(frame, ip_start + 6) & 0x3fffU) == 0;
  if (!ipv4 && !ipv6) return std::nullopt;
  const std::size_t transport = ip_start + (ipv6 ? ipv6_header_size : ipv4_header_size);
  const std::size_t size = transport + std::size_t{frame[transport + 12]} / 16 * 4;
  if (size < transport + tcp_header_size || size >= frame.size() || frame[transport + 13] != tcp_flag::ack)
    return std::nullopt;
  return Coalesced{1, frame.size() - size, transport, size, ipv6, {}};
}

std::uint16_t pseudo_header_sum(Bytes frame, const Coalesced& run, std::size_t tcp_length) noexcept {
  return ones_complement_sum(run.ipv6 ? frame.subspan(ip_start + 8, 32) : frame.subspan(ip_start + 12, 8),
                             IPPROTO_TCP + tcp_length);
}

bool is_intact(Bytes frame, const Coalesced& run) noexcept {
  const Bytes segment = frame.subspan(run.transport);
  const bool ip_intact = run.ipv6
                             ? load16(frame, ip_start + 4) == segment.size()
                             : load16(frame, ip_start + 2) == frame.size() - ip_start &&
                                   ones_complement_sum(frame.subspan(ip_start, ipv4_header_size)) == 0xffff;
  return ip_intact && ones_complement_sum(segment, pseudo_header_sum(frame, run, segment.size())) == 0xffff;
}

// Whether `frame` is the next of the run that starts with `first`.
bool continues(Bytes first, Bytes frame, const Coalesced& run) noexcept {
  if (frame.size() <= run.header_size || frame.size() > first.size()) return false;
  const auto same = [&](std::size_t from, std::size_t to) {
    return std::ranges::equal(first.subspan(from, to - from), frame.subspan(from, to - from));
  };
  const std::size_t tcp = run.transport;
  const bool same_ip =
      run.ipv6 ? same(0, ip_start + 4) && same(ip_start + 6, tcp + 4)
               : same(0, ip_start + 2) && same(ip_start + 6, ip_start + 10) && same(ip_start + 12, tcp + 4) &&
                     load16(frame, ip_start + 4) ==
                         static_cast<std::uint16_t>(load16(first, ip_start + 4) + run.frames);
  return same_ip &&
         load32(frame, tcp + 4) ==
             static_cast<std::uint32_t>(load32(first, tcp + 4) + run.frames * run.segment_size) &&
         same(tcp + 8, tcp + 13) && (frame[tcp + 13] | tcp_flag::push) == (tcp_flag::ack | tcp_flag::push) &&
         same(tcp + 14, tcp + 16) && same(tcp + 18, run.header_size);
}

}  // namespace

std::optional<Coalesced> coalesce(std::span<const Bytes> frames) noexcept {
  std::optional<Coalesced> run = frames.size() < 2 ? std::nullopt : layout_of(frames[0]);
  if (!run || !continues(frames[0], frames[1], *run) || !is_intact(frames[0], *run)) return std::nullopt;
  std::size_t length = frames[0].size();
  std::uint8_t flags = tcp_flag::ack;
  for (const Bytes frame : frames.subspan(1)) {
    if (length + frame.size() > 0xffff || !continues(frames[0], frame, *run) || !is_intact(frame, *run))
      break;
    ++run->frames;
    length += frame.size() - run->header_size;
    flags = frame[run->transport + 13];
    if (flags != tcp_flag::ack || frame.size() != frames[0].size()) break;
  }
  if (run->frames == 1) return std::nullopt;
  const MutableBytes header(run->header);
  std::ranges::copy(frames[0].first(run->header_size), header.begin());
  header[run->transport + 13] = flags;
  store16(header, run->transport + 16, pseudo_header_sum(header, *run, length - run->transport));
  if (run->ipv6) {
    store16(header, ip_start + 4, length - run->transport);
  } else {
    store16(header, ip_start + 2, length - ip_start);
    store16(header, ip_start + 10, 0);
    store16(header, ip_start + 10, ones_complement_sum(header.subspan(ip_start, ipv4_header_size)) ^ 0xffffU);
  }
  return run;
}

}  // namespace linksmith::inline packet
