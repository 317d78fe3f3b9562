// What one way of a TCP connection shows on the wire, beside its sender and beside its receiver.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "core/quantities.h"
#include "link/packet/datagram.h"

namespace linksmith::matrix {

struct TcpSegment {
  // `frame` may be only the headers. Nothing unless it is TCP.
  static std::optional<TcpSegment> in(Bytes frame, const Datagram& datagram) noexcept;

  std::uint32_t sequence;
  std::uint32_t size;  // of the payload
  bool syn;
  bool fin;
  bool reset;
  std::optional<std::uint32_t> acknowledged;
  Bytes selective{};  // the blocks of a SACK option
};

class TcpWatch {
 public:
  // As it leaves the sender. Whether it has been sent before.
  bool sent(const TcpSegment& segment, Time now);
  // A segment of the other way, as it reaches the sender. Gives the round trip of the latest segment that it
  // is the first to acknowledge, unless a retransmission leaves that in doubt.
  std::optional<Duration> answered(const TcpSegment& segment, Time now);
  // As it reaches the receiver. Gives the bytes that the receiver can now read, and could not before.
  std::uint64_t delivered(const TcpSegment& segment);

  // A segment of the other way, as it leaves the receiver. Gives the same, for what it has taken although
  // that was damaged on the way.
  std::uint64_t confirmed(const TcpSegment& segment);

  // Sent, and not acknowledged in either manner.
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

  // From the first sequence number, without wrapping.
  std::int64_t position_of(std::uint32_t sequence) const noexcept;
  void release(std::int64_t from, std::int64_t to, Release& released);

  std::uint64_t make_readable(std::int64_t start, std::int64_t end);

  std::optional<std::uint32_t> first_;
  std::int64_t highest_ = 0;
  std::map<std::int64_t, Outstanding> outstanding_;
  std::uint64_t in_flight_ = 0;
  std::int64_t data_end_ = 0;  // without a FIN
  std::int64_t readable_ = 0;
  std::map<std::int64_t, std::int64_t> early_;  // what has come ahead of its turn
};

}  // namespace linksmith::matrix
