#include "tools/shadow/tcp_end.h"

#include <utility>

namespace linksmith::shadow {
namespace {

constexpr std::uint16_t own_window = 32768;
constexpr int most_repeats = 2;

bool is_before(std::uint32_t a, std::uint32_t b) { return static_cast<std::int32_t>(a - b) < 0; }

}  // namespace

TcpEnd::TcpEnd(std::uint32_t first_sequence, Duration timeout, Sender send, bool syn_sent, Time now)
    : timeout_(timeout),
      send_(std::move(send)),
      in_flight_(syn_sent ? 1 : 0),
      next_sequence_(first_sequence),
      sent_until_(first_sequence + (syn_sent ? 1 : 0)),
      sent_at_(now) {
  add(tcp_flag::syn, "");
}

void TcpEnd::add(std::uint8_t flags, std::string data) {
  next_sequence_ = segments_.emplace_back(PendingSegment{next_sequence_, flags, std::move(data)}).end();
}

void TcpEnd::write(std::string data) {
  if (!closing_) add(tcp_flag::push, std::move(data));
}

void TcpEnd::close() {
  if (!std::exchange(closing_, true)) add(tcp_flag::fin, "");
}

void TcpEnd::abort() {
  if (is_open()) transmit({sent_until_, tcp_flag::reset});
  ended_ = true;
}

void TcpEnd::transmit(const PendingSegment& piece) {
  owes_acknowledgement_ = false;
  if (is_before(sent_until_, piece.end())) sent_until_ = piece.end();
  send_({static_cast<std::uint8_t>(piece.flags | (expected_ ? tcp_flag::ack : 0)), piece.sequence,
         expected_.value_or(0), own_window},
        piece.data);
}

void TcpEnd::take(const Packet& packet, Time now) {
  if (packet.has(tcp_flag::reset)) return void(ended_ = true);
  if (packet.has(tcp_flag::syn) && !expected_) expected_ = packet.sequence + 1;
  if (!expected_) return;
  if (packet.opens() && !established_) in_flight_ = 0;
  if (packet.has(tcp_flag::ack) && !is_before(sent_until_, packet.acknowledged)) {
    peer_window_ = packet.window;
    for (; !segments_.empty() && !is_before(packet.acknowledged, segments_.front().end());
         segments_.pop_front()) {
      in_flight_ -= in_flight_ != 0 ? 1 : 0;
      std::tie(established_, repeats_, sent_at_) = std::tuple(true, 0, now);
    }
  }
  const std::uint32_t end = packet.sequence + static_cast<std::uint32_t>(packet.payload_size);
  owes_acknowledgement_ =
      owes_acknowledgement_ || packet.payload_size != 0 || packet.has(tcp_flag::syn | tcp_flag::fin);
  if (packet.has(tcp_flag::syn) || is_before(*expected_, packet.sequence) || is_before(end, *expected_))
    return;
  received_ += end - *expected_;
  peer_closed_ = peer_closed_ || packet.has(tcp_flag::fin);
  expected_ = end + (packet.has(tcp_flag::fin) ? 1 : 0);
}

void TcpEnd::flush(Time now) {
  if (ended_) return;
  if (in_flight_ != 0 && now >= sent_at_ + timeout_ * (1 << repeats_)) {
    if (repeats_++ == most_repeats) return abort();
    in_flight_ = 0;
  }
  if (in_flight_ == 0) sent_at_ = now;
  while (in_flight_ < segments_.size() &&
         (in_flight_ == 0 ||
          (established_ && segments_[in_flight_].end() - segments_[0].sequence <= peer_window_)))
    transmit(segments_[in_flight_++]);
  if (owes_acknowledgement_ && established_) transmit({sent_until_, 0});
  ended_ = closing_ && peer_closed_ && segments_.empty();
}

}  // namespace linksmith::shadow
