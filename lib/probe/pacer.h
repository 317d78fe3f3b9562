// Says how many frames of an even stream are due. Time that the sender has lost is made up gently, so that
// the mean rate is exact and a pause does not turn into a burst at the port's full speed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/quantities.h"

namespace linksmith {

class Pacer {
 public:
  // The first frame is due at `start`.
  Pacer(double frames_a_second, Time start) noexcept
      : per_nanosecond_(frames_a_second / 1e9), start_(start), asked_at_(start) {}

  std::uint64_t due(Time now) noexcept {
    const auto frames_in = [this](Duration time) {
      return per_nanosecond_ * static_cast<double>(time.count());
    };
    credit_ = std::min(credit_ + haste * frames_in(now - std::exchange(asked_at_, now)),
                       2 + haste * frames_in(longest_turn));
    return std::min(static_cast<std::uint64_t>(frames_in(now - start_)) + 1 - sent_,
                    static_cast<std::uint64_t>(credit_));
  }

  // At most what was due.
  void note_sent(std::uint64_t count) noexcept {
    sent_ += count;
    credit_ -= static_cast<double>(count);
  }

 private:
  static constexpr double haste = 1.125;
  // A longer time between two calls is a pause.
  static constexpr Duration longest_turn = std::chrono::microseconds(20);

  double per_nanosecond_;
  Time start_;
  Time asked_at_;
  double credit_ = 1;
  std::uint64_t sent_ = 0;
};

}  // namespace linksmith
