// Keeps a sender from filling a NIC's TX ring, and says when each of its frames will leave. A frame that
// waited in the ring unnoticed would add that wait to the latency of the device under test.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline traffic {

class WirePacer {
 public:
  // A NIC's clock may be 100 ppm slow, and the machine's as fast. At its nominal speed, its ring would never
  // drain.
  static constexpr double margin = 200e-6;

  // `senders` share the wire equally. `lead` is the port's Port::send_lead().
  WirePacer(BitRate speed, std::size_t senders, Duration lead) noexcept
      : byte_time_(8e9 / static_cast<double>(speed.bits_per_second)),
        slowdown_(static_cast<double>(senders) * (1 + margin)),
        lead_(lead),
        is_shared_(senders > 1) {}

  // Begins a burst, and returns how many frames it may have. `wire_idle` is from Port::next_departure().
  std::size_t room(Time now, Time wire_idle, std::size_t most) noexcept {
    constexpr Duration longest_wait = std::chrono::microseconds(5);
    const bool is_scheduled = lead_ != Duration::zero();
    // A NIC needs a little time to fetch a frame that is to leave on time.
    const Time earliest = now + lead_ / 10;
    // A sender that had to wait for another's frame keeps its turn.
    turn_ = std::max(turn_ - since(start_, earliest), is_shared_ && !is_scheduled ? -longest_turn_ : 0.0);
    start_ = earliest;
    const double first = std::max(turn_, since(start_, wire_idle));
    departure_ = is_scheduled ? first : since(start_, wire_idle);
    const double left = since(start_, now + (is_scheduled ? lead_ : longest_wait)) - first;
    if (left <= 0) return 0;
    return std::min(most, longest_turn_ == 0 ? 1 : static_cast<std::size_t>(left / longest_turn_) + 1);
  }

  // Returns the time at which the burst's next frame will begin to leave.
  Time take(std::uint32_t length) noexcept {
    const double time = wire_bytes(length) * byte_time_;
    turn_ += time * slowdown_;
    longest_turn_ = std::max(longest_turn_, time * slowdown_);
    return start_ + Duration(static_cast<std::int64_t>(std::exchange(departure_, departure_ + time)));
  }

  // How long a few large frames can keep the next ones waiting.
  Duration longest_hold() const noexcept { return Duration(static_cast<std::int64_t>(2 * longest_turn_)); }

 private:
  static double since(Time from, Time to) noexcept { return static_cast<double>((to - from).count()); }

  double byte_time_;
  double slowdown_;
  Duration lead_;
  bool is_shared_;
  // These times are in nanoseconds from `start_`.
  Time start_{};
  double turn_ = 0;  // when the sender's share of the wire is free again
  double departure_ = 0;
  double longest_turn_ = 0;  // of one frame
};

}  // namespace linksmith::inline traffic
