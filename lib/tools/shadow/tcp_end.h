// A minimal TCP endpoint for the shadow's simulated hosts. Its only option is MSS, and it retransmits by
// go-back-N.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "core/quantities.h"
#include "tools/shadow/packet.h"

namespace linksmith::shadow {

class TcpEnd {
 public:
  using Sender = std::function<void(const TcpFields&, std::string_view payload)>;

  // Retransmits after `timeout` and again after twice that, and then aborts. With `syn_sent`, the SYN has
  // already been sent on this endpoint's behalf.
  TcpEnd(std::uint32_t first_sequence, Duration timeout, Sender send, bool syn_sent, Time now);

  void take(const Packet& packet, Time now);
  // Queues the data as one segment.
  void write(std::string data);
  void close();
  void abort();
  // Sends what is due. Call it after each of the other methods, and often enough for retransmissions.
  void flush(Time now);

  bool is_open() const noexcept { return established_ && !ended_; }
  bool has_room() const noexcept { return segments_.size() < 16 && !closing_; }
  bool peer_has_closed() const noexcept { return peer_closed_; }
  bool has_ended() const noexcept { return ended_; }
  std::uint64_t received() const noexcept { return received_; }

 private:
  struct PendingSegment {
    std::uint32_t sequence;
    std::uint8_t flags;
    std::string data{};

    std::uint32_t end() const noexcept {
      return sequence + static_cast<std::uint32_t>(data.size()) +
             ((flags & (tcp_flag::syn | tcp_flag::fin)) != 0 ? 1 : 0);
    }
  };

  void add(std::uint8_t flags, std::string data);
  void transmit(const PendingSegment& piece);

  Duration timeout_;
  Sender send_;
  std::deque<PendingSegment> segments_;  // not yet acknowledged
  std::size_t in_flight_;
  std::uint32_t next_sequence_;
  std::uint32_t sent_until_;
  std::optional<std::uint32_t> expected_;
  std::uint32_t peer_window_ = 0;
  std::uint64_t received_ = 0;
  Time sent_at_;
  int repeats_ = 0;
  bool owes_acknowledgement_ = false;
  bool established_ = false;
  bool closing_ = false;
  bool peer_closed_ = false;
  bool ended_ = false;
};

}  // namespace linksmith::shadow
