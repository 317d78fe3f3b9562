// CoDel (RFC 8289), asked about one frame at a time as it is taken from the queue.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "shape/conditions.h"

namespace linksmith {

class Codel {
 public:
  // `backlogged` is whether more than a full-size frame's bytes wait behind it. After a drop, the next frame
  // must be offered; a frame that `can_mark` is marked and sent instead.
  bool signals(const Aqm& aqm, Time now, Duration sojourn, bool backlogged, bool can_mark) noexcept {
    const bool standing = above_for_an_interval(aqm, now, sojourn >= aqm.target && backlogged);
    const After after = std::exchange(after_, After::nothing);
    if (after == After::first_drop) return false;
    if (!standing) return dropping_ = false;
    if (dropping_) {
      if (after == After::later_drop) next_ = control_law(aqm, next_);
      if (now < next_) return false;
      ++count_;
      if (can_mark) next_ = control_law(aqm, next_);
      if (!can_mark) after_ = After::later_drop;
      return true;
    }
    // Soon after the last episode, its rate of drops is the best guess.
    const std::uint64_t gained = count_ - last_count_;
    last_count_ = count_ = gained > 1 && now - next_ < 16 * aqm.interval ? gained : 1;
    next_ = control_law(aqm, now);
    if (!can_mark) after_ = After::first_drop;
    return dropping_ = true;
  }

 private:
  enum class After : std::uint8_t { nothing, first_drop, later_drop };

  bool above_for_an_interval(const Aqm& aqm, Time now, bool above) noexcept {
    if (!above) {
      patience_ends_ = never;
    } else if (patience_ends_ == never) {
      patience_ends_ = now + aqm.interval;
    }
    return now >= patience_ends_;
  }

  Time control_law(const Aqm& aqm, Time from) const noexcept {
    const double step = static_cast<double>(aqm.interval.count()) / std::sqrt(static_cast<double>(count_));
    return from + Duration(static_cast<std::int64_t>(step));
  }

  Time patience_ends_ = never;
  Time next_{};
  std::uint64_t count_ = 0;
  std::uint64_t last_count_ = 0;
  bool dropping_ = false;
  After after_ = After::nothing;
};

}  // namespace linksmith
