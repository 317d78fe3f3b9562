// Schedules the frames of a stream: at a constant rate, as a Poisson process, in bursts or as captured.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/quantities.h"
#include "io/traffic/test_traffic.h"

namespace linksmith::inline traffic {

// The inter-frame gaps to cycle through, normalised to a mean of 1.
std::vector<double> gaps_of(const TestTraffic& traffic, std::size_t side);

inline constexpr std::array even_gaps{1.0};

// How a sender catches up after being descheduled.
enum class CatchUp : std::uint8_t {
  gradually,  // over the remaining duration, which disturbs a trial least
  promptly,   // for a stream that may be stopped at any time
};

// The pacer's clock stops while the sender is descheduled, and then runs up to 12.5% fast until it has caught
// up. A pause therefore neither lowers the mean rate nor causes a burst.
class Pacer {
 public:
  // The first frame is due at `start`. `gaps` must outlive the pacer.
  Pacer(std::span<const double> gaps, double frames_a_second, Duration duration, Time start,
        CatchUp catch_up = CatchUp::gradually) noexcept
      : gaps_(gaps),
        catch_up_(catch_up),
        per_nanosecond_(frames_a_second / 1e9),
        end_(frames_a_second * to_seconds(duration) - 1e-3),
        longest_step_(
            std::max({1.0, per_nanosecond_ * 20e3,
                      catch_up == CatchUp::promptly ? 0.0 : std::min(8.0, per_nanosecond_ * 200e3)})),
        start_(start),
        asked_at_(start) {}

  // The frames that fall due within `hold` may pile up, as they do on a wire behind a long frame.
  std::size_t due(Time now, std::size_t most, Duration hold = {}) noexcept {
    const double step = per_nanosecond_ * static_cast<double>((now - std::exchange(asked_at_, now)).count());
    const double real = per_nanosecond_ * static_cast<double>((now - start_).count());
    const double steady = std::min(step, longest_step_);
    const bool is_prompt = catch_up_ == CatchUp::promptly;
    const double speedup =
        is_prompt ? max_speedup
                  : std::min(max_speedup, 2 * (real - clock_ - steady) / std::max(end_ - real, 1e-9));
    clock_ = std::min({real, clock_ + (1 + speedup) * steady + rounding, std::max(end_, 0.0)});
    // Frames that a full port has refused must not pile up into a burst either.
    if (is_prompt)
      clock_ = std::min(clock_, next_.time + (1 + max_speedup) * longest_step_ +
                                    per_nanosecond_ * static_cast<double>(hold.count()));
    most_behind_ = std::max(most_behind_, real - next_.time);
    if (next_.time > clock_) return 0;
    if (gaps_.size() == 1) return std::min(most, static_cast<std::size_t>(clock_ - next_.time) + 1);
    std::size_t count = 0;
    for (Turn turn = next_; count < most && turn.time <= clock_; pass(turn)) ++count;
    return count;
  }

  // `count` must not exceed what due() returned.
  void note_sent(std::size_t count) noexcept {
    if (gaps_.size() == 1) next_.time += static_cast<double>(std::exchange(count, 0));
    for (; count != 0; --count) pass(next_);
  }

  // The worst lag behind the schedule so far.
  Duration behind() const noexcept { return from_seconds(most_behind_ / per_nanosecond_ / 1e9); }

  bool finished() const noexcept { return next_.time > std::max(end_, 0.0); }

 private:
  static constexpr double max_speedup = 0.125;
  static constexpr double rounding = 1e-9;

  // Times are in units of the mean gap.
  struct Turn {
    double time = 0;
    std::size_t gap = 0;
  };

  void pass(Turn& turn) const noexcept {
    turn.time += gaps_[turn.gap];
    if (++turn.gap == gaps_.size()) turn.gap = 0;
  }

  std::span<const double> gaps_;
  CatchUp catch_up_;
  double per_nanosecond_;
  double end_;
  double longest_step_;  // a longer time between two calls of due() is a pause
  Time start_;
  Time asked_at_;
  double clock_ = 0;
  double most_behind_ = 0;
  Turn next_;
};

}  // namespace linksmith::inline traffic
