#include "tools/matrix/tcp_tracker.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>

namespace linksmith::matrix {

std::optional<TcpSegment> TcpSegment::in(Bytes frame, const Datagram& datagram) noexcept {
  if (datagram.flow.protocol != IPPROTO_TCP || datagram.transport == 0) return std::nullopt;
  const Bytes header = frame.first(std::min(datagram.payload, frame.size())).subspan(datagram.transport);
  if (header.size() < tcp_header_size) return std::nullopt;
  const unsigned flags = header[13];
  TcpSegment segment{
      load32(header, 4),     static_cast<std::uint32_t>(datagram.payload_size),
      (flags & TH_SYN) != 0, (flags & TH_FIN) != 0,
      (flags & TH_RST) != 0, (flags & TH_ACK) != 0 ? std::optional(load32(header, 8)) : std::nullopt};
  segment.selective = tcp_option(frame, datagram, TCPOPT_SACK);
  return segment;
}

std::int64_t TcpTracker::position_of(std::uint32_t sequence) const noexcept {
  return highest_ +
         static_cast<std::int32_t>(sequence - first_.value_or(0) - static_cast<std::uint32_t>(highest_));
}

bool TcpTracker::sent(const TcpSegment& segment, Time now) {
  if (segment.reset) return false;
  // The ports may be used again, for another connection.
  if (!first_ || (segment.syn && segment.sequence != *first_)) {
    *this = {};
    first_ = segment.sequence;
    readable_ = segment.syn ? 1 : 0;
  }
  const std::int64_t start = position_of(segment.sequence);
  const std::int64_t end = start + segment.size + (segment.syn ? 1 : 0) + (segment.fin ? 1 : 0);
  if (end == start) return false;
  const bool repeats = start < highest_;
  if (repeats) {
    auto earlier = outstanding_.upper_bound(start);
    if (earlier != outstanding_.begin() && std::prev(earlier)->second.end > start) --earlier;
    for (; earlier != outstanding_.end() && earlier->first < end; ++earlier) earlier->second.repeated = true;
  }
  if (end > highest_) {
    const auto size = static_cast<std::uint32_t>(
        std::min<std::int64_t>(segment.size, end - highest_ - (segment.fin ? 1 : 0)));
    outstanding_.emplace_hint(outstanding_.end(), std::max(start, highest_),
                              Outstanding{end, size, now, repeats});
    in_flight_ += size;
    highest_ = end;
    data_end_ = end - (segment.fin ? 1 : 0);
  }
  return repeats;
}

void TcpTracker::release(std::int64_t from, std::int64_t to, Release& released) {
  for (auto each = outstanding_.lower_bound(from); each != outstanding_.end() && each->second.end <= to;
       each = outstanding_.erase(each)) {
    in_flight_ -= each->second.size;
    released = {std::max(released.latest, each->second.sent), released.in_doubt || each->second.repeated};
  }
}

std::optional<Duration> TcpTracker::answered(const TcpSegment& segment, Time now) {
  if (!first_ || !segment.acknowledged || segment.reset) return std::nullopt;
  Release released;
  release(0, position_of(*segment.acknowledged), released);
  for (std::size_t at = 0; at + 8 <= segment.selective.size(); at += 8)
    release(position_of(load32(segment.selective, at)), position_of(load32(segment.selective, at + 4)),
            released);
  return released.in_doubt || released.latest == Time::min() ? std::nullopt
                                                             : std::optional(now - released.latest);
}

std::uint64_t TcpTracker::delivered(const TcpSegment& segment) {
  if (!first_ || segment.size == 0 || segment.reset) return 0;
  const std::int64_t start = position_of(segment.sequence) + (segment.syn ? 1 : 0);
  return make_readable(start, start + segment.size);
}

std::uint64_t TcpTracker::confirmed(const TcpSegment& segment) {
  const std::int64_t end = first_ && segment.acknowledged && !segment.reset
                               ? std::min(position_of(*segment.acknowledged), data_end_)
                               : 0;
  return end > readable_ ? make_readable(readable_, end) : 0;
}

std::uint64_t TcpTracker::make_readable(std::int64_t start, std::int64_t end) {
  const std::int64_t before = readable_;
  std::int64_t& known = early_.try_emplace(start, end).first->second;
  known = std::max(known, end);
  for (; !early_.empty() && early_.begin()->first <= readable_; early_.erase(early_.begin()))
    readable_ = std::max(readable_, early_.begin()->second);
  return static_cast<std::uint64_t>(readable_ - before);
}

}  // namespace linksmith::matrix
