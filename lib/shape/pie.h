// PIE as in appendix A of RFC 8033, with the queue's delay taken from timestamps.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/draw.h"
#include "shape/conditions.h"
#include "shape/ticket.h"

namespace linksmith {

class Pie {
 public:
  // `backlogged` is whether more than two frames of this one's length wait.
  Signal on_arrival(const Aqm& aqm, Time now, bool backlogged, std::uint64_t draw) noexcept {
    update_until(aqm, now);
    const Duration half = aqm.target / 2;
    if (probability_ == 0 && delay_ < half && old_delay_ < half) burst_spent_ = {};
    if (burst_spent_ < aqm.burst || (old_delay_ < half && probability_ < 0.2) || !backlogged)
      return Signal::none;
    if (!Chance({probability_}).happens(draw)) return Signal::none;
    // Section 5.1: senders that ignore marks must still be held in check.
    return probability_ < 0.1 ? Signal::congestion : Signal::drop;
  }

  // `sojourn` is that of a frame that is taken from the queue, or 0 when the queue has run empty.
  void on_departure(const Aqm& aqm, Time now, Duration sojourn) noexcept {
    update_until(aqm, now);
    delay_ = sojourn;
  }

  double probability() const noexcept { return probability_; }

 private:
  // The delay has stood still since the last call, so the updates that fell due meanwhile can be made now.
  void update_until(const Aqm& aqm, Time now) noexcept {
    if (next_update_ == never) next_update_ = now + aqm.interval;
    while (next_update_ <= now) {
      const std::int64_t updates = update(aqm) ? 1 : (now - next_update_) / aqm.interval + 1;
      next_update_ += updates * aqm.interval;
      burst_spent_ = std::min(burst_spent_ + updates * aqm.interval, aqm.burst);
    }
  }

  // Returns whether anything changed.
  bool update(const Aqm& aqm) noexcept {
    double step = aqm.alpha * to_seconds(delay_ - aqm.target) + aqm.beta * to_seconds(delay_ - old_delay_);
    // Small probabilities move in small steps.
    const double p = probability_;
    step /= p < 1e-6   ? 2048
            : p < 1e-5 ? 512
            : p < 1e-4 ? 128
            : p < 1e-3 ? 32
            : p < 1e-2 ? 8
            : p < 1e-1 ? 2
                       : 1;
    const bool idle = delay_ == Duration::zero() && old_delay_ == Duration::zero();
    probability_ = std::clamp((p + step) * (idle ? 0.98 : 1), 0.0, 1.0);
    return std::exchange(old_delay_, delay_) != delay_ || probability_ != p;
  }

  double probability_ = 0;
  Duration delay_{};
  Duration old_delay_{};
  Duration burst_spent_{};
  Time next_update_ = never;
};

}  // namespace linksmith
