// Passively tracks one direction of a TCP connection, as seen at both the sender and the receiver: RTT,
// retransmissions, bytes in flight and goodput.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "core/quantities.h"
#include "link/packet/datagram.h"

namespace linksmith::matrix {

struct TcpSegment {
  // Parses the TCP header, or returns nothing if there is none. `frame` may be truncated after the headers.
  static std::optional<TcpSegment> in(Bytes frame, const Datagram& datagram) noexcept;

  std::uint32_t sequence;
  std::uint32_t size;  // of the payload
  bool syn;
  bool fin;
  bool reset;
  std::optional<std::uint32_t> acknowledged;
  Bytes selective{};  // the blocks of a SACK option
};

class TcpTracker {
 public:
  // Call when a segment leaves the sender. Returns whether it is a retransmission.
  bool sent(const TcpSegment& segment, Time now);
  // Call when an ACK reaches the sender. Returns the RTT of the latest segment that it newly acknowledges,
  // unless a retransmission makes the sample ambiguous (Karn's algorithm).
  std::optional<Duration> answered(const TcpSegment& segment, Time now);
  // Call when a segment reaches the receiver. Returns the number of bytes newly delivered in sequence.
  std::uint64_t delivered(const TcpSegment& segment);

  // Call when an ACK leaves the receiver. Returns the acknowledged bytes that delivered() has not counted,
  // which happens when the receiver accepts a corrupted segment.
  std::uint64_t confirmed(const TcpSegment& segment);

  // Bytes sent, and neither acknowledged cumulatively nor by SACK.
  std::uint64_t in_flight() const noexcept { return in_flight_; }

 private:
  struct Outstanding {
    std::int64_t end;
    std::uint32_t size;
    Time sent;
    bool repeated;
  };

  struct Release {
    Time latest = Time::min();
    bool in_doubt = false;
  };

  // Converts a sequence number to a 64-bit offset from the initial one, undoing wraparound.
  std::int64_t position_of(std::uint32_t sequence) const noexcept;
  void release(std::int64_t from, std::int64_t to, Release& released);

  std::uint64_t make_readable(std::int64_t start, std::int64_t end);

  std::optional<std::uint32_t> first_;
  std::int64_t highest_ = 0;
  std::map<std::int64_t, Outstanding> outstanding_;
  std::uint64_t in_flight_ = 0;
  std::int64_t data_end_ = 0;  // the end of the data sent, not counting a FIN
  std::int64_t readable_ = 0;
  std::map<std::int64_t, std::int64_t> early_;  // out-of-order ranges, from start to end
};

}  // namespace linksmith::matrix
