// CoDel's state for one queue (RFC 8289), restructured to be called once for each dequeued frame.
#pragma once

#include <cmath>
#include <utility>

#include "link/effects/aqm.h"
#include "link/pipeline/queue_discipline.h"

namespace linksmith::effects {

// The parameters that codel and fq_codel have in common.
void read_codel_parameters(const ParameterList& parameters, Aqm& aqm);
std::string write_codel_parameters(const Aqm& aqm);

class CodelState {
 public:
  // While this holds, a frame whose sojourn time is below the target and `ce_threshold` changes nothing.
  bool is_inactive() const noexcept {
    return first_above_time_ == never && !dropping_ && after_ == After::nothing;
  }

  // After a drop, the queue calls this again at once for the next frame. `can_mark()` says whether the frame
  // would be marked in place of being dropped.
  pipeline::Signal decide(const Aqm& aqm, Time now, Duration sojourn, bool backlogged,
                          auto can_mark) noexcept {
    using enum pipeline::Signal;
    const pipeline::Signal otherwise = sojourn > aqm.ce_threshold ? mark : none;
    const bool standing = above_for_an_interval(aqm, now, sojourn >= aqm.target && backlogged);
    const After after = std::exchange(after_, After::nothing);
    if (after == After::first_drop) return otherwise;
    if (!standing) {
      dropping_ = false;
      return otherwise;
    }
    if (dropping_ && after == After::later_drop) next_ = control_law(aqm, next_);
    if (dropping_ && now < next_) return otherwise;
    const bool marks = can_mark();
    if (dropping_) {
      ++count_;
      marks ? void(next_ = control_law(aqm, next_)) : void(after_ = After::later_drop);
    } else {
      // Soon after the last dropping state, resume at the drop rate that it reached.
      const std::uint32_t gained = count_ - last_count_;
      last_count_ = count_ = gained > 1 && now - next_ < 16 * aqm.interval ? gained : 1;
      next_ = control_law(aqm, now);
      if (!marks) after_ = After::first_drop;
      dropping_ = true;
    }
    return marks ? mark : drop;
  }

  // For a queue that was to send a frame, and has none.
  void note_empty() noexcept {
    first_above_time_ = never;
    dropping_ = false;
    after_ = After::nothing;
  }

 private:
  enum class After : std::uint8_t { nothing, first_drop, later_drop };

  bool above_for_an_interval(const Aqm& aqm, Time now, bool above) noexcept {
    if (!above) {
      first_above_time_ = never;
    } else if (first_above_time_ == never) {
      first_above_time_ = now + aqm.interval;
    }
    return now >= first_above_time_;
  }

  Time control_law(const Aqm& aqm, Time from) const noexcept {
    const double step =
        static_cast<double>(aqm.interval.count()) / std::sqrt(static_cast<double>(std::max(count_, 1U)));
    return from + Duration(static_cast<std::int64_t>(step));
  }

  Time first_above_time_ = never;
  Time next_{};
  std::uint32_t count_ = 0;
  std::uint32_t last_count_ = 0;
  bool dropping_ = false;
  After after_ = After::nothing;
};

}  // namespace linksmith::effects
