// Says when the frames of a trial are due: evenly, at random, in bursts or as they were recorded.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/quantities.h"
#include "probe/test_traffic.h"

namespace linksmith {

// From each frame to the next, to be used in turn. Their mean is 1.
std::vector<double> gaps_of(const TestTraffic& traffic, std::size_t side);

// Its clock stands still while the sender is kept from running, and makes up for that over the rest of the
// trial, at no more than an eighth over the rate. So a pause neither lowers the load nor turns into a burst.
class Cadence {
 public:
  // The first frame is due at `start`. `gaps` must outlive it.
  Cadence(std::span<const double> gaps, double frames_a_second, Duration duration, Time start) noexcept
      : gaps_(gaps),
        per_nanosecond_(frames_a_second / 1e9),
        end_(frames_a_second * to_seconds(duration) - 1e-3),
        longest_step_(std::max({1.0, per_nanosecond_ * 20e3, std::min(8.0, per_nanosecond_ * 200e3)})),
        start_(start),
        asked_at_(start) {}

  std::size_t due(Time now, std::size_t most) noexcept {
    const double step = per_nanosecond_ * static_cast<double>((now - std::exchange(asked_at_, now)).count());
    const double real = per_nanosecond_ * static_cast<double>((now - start_).count());
    const double steady = std::min(step, longest_step_);
    const double haste = std::min(most_haste, 2 * (real - clock_ - steady) / std::max(end_ - real, 1e-9));
    clock_ = std::min({real, clock_ + (1 + haste) * steady + rounding, std::max(end_, 0.0)});
    most_behind_ = std::max(most_behind_, real - next_.time);
    if (next_.time > clock_) return 0;
    if (gaps_.size() == 1) return std::min(most, static_cast<std::size_t>(clock_ - next_.time) + 1);
    std::size_t count = 0;
    for (Turn turn = next_; count < most && turn.time <= clock_; pass(turn)) ++count;
    return count;
  }

  // At most what was due.
  void note_sent(std::size_t count) noexcept {
    if (gaps_.size() == 1) next_.time += static_cast<double>(std::exchange(count, 0));
    for (; count != 0; --count) pass(next_);
  }

  // The most by which a frame has been overdue.
  Duration behind() const noexcept { return from_seconds(most_behind_ / per_nanosecond_ / 1e9); }

  bool finished() const noexcept { return next_.time > std::max(end_, 0.0); }

 private:
  static constexpr double most_haste = 0.125;
  static constexpr double rounding = 1e-9;

  // Times are in mean gaps.
  struct Turn {
    double time = 0;
    std::size_t gap = 0;
  };

  void pass(Turn& turn) const noexcept {
    turn.time += gaps_[turn.gap];
    if (++turn.gap == gaps_.size()) turn.gap = 0;
  }

  std::span<const double> gaps_;
  double per_nanosecond_;
  double end_;
  double longest_step_;  // a longer time between two calls is a pause
  Time start_;
  Time asked_at_;
  double clock_ = 0;
  double most_behind_ = 0;
  Turn next_;
};

}  // namespace linksmith
