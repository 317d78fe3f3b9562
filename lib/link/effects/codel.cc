// CoDel (RFC 8289), restructured to be called once for each dequeued frame.
#include <fmt/format.h>

#include <cmath>

#include "core/units.h"
#include "link/effects/aqm.h"
#include "link/pipeline/queue_discipline.h"

namespace linksmith::effects {
namespace {

void read_codel(const ParameterList& parameters, Aqm& aqm) {
  parameters.allow_only({"codel", "target", "interval"}, "CoDel");
  aqm.target = parameters.read("target", read_positive_time).value_or(std::chrono::milliseconds(5));
  aqm.interval = parameters.read("interval", read_positive_time).value_or(std::chrono::milliseconds(100));
}

std::string write_codel(const Aqm& aqm) {
  return fmt::format(" target {} interval {}", to_text(aqm.target), to_text(aqm.interval));
}

class Codel final : public pipeline::QueueDiscipline {
 public:
  explicit Codel(const Aqm& aqm) noexcept : aqm_(aqm) {}

  // While CoDel is inactive, a frame whose sojourn time is below the target changes nothing.
  Watch watch() const noexcept override {
    return {first_above_time_ == never && !dropping_ && after_ == After::nothing ? aqm_.target
                                                                                 : Duration::zero()};
  }

  // After a drop, the queue calls this again at once for the next frame.
  bool on_dequeue(const pipeline::Dequeue& frame) noexcept override {
    if (frame.is_probe) return false;
    const Time now = frame.time;
    const bool standing = above_for_an_interval(now, frame.sojourn >= aqm_.target && frame.backlogged);
    const After after = std::exchange(after_, After::nothing);
    if (after == After::first_drop) return false;
    if (!standing) return dropping_ = false;
    if (dropping_) {
      if (after == After::later_drop) next_ = control_law(next_);
      if (now < next_) return false;
      ++count_;
      if (frame.can_mark) next_ = control_law(next_);
      if (!frame.can_mark) after_ = After::later_drop;
      return true;
    }
    // Soon after the last dropping state, resume at the drop rate that it reached.
    const std::uint64_t gained = count_ - last_count_;
    last_count_ = count_ = gained > 1 && now - next_ < 16 * aqm_.interval ? gained : 1;
    next_ = control_law(now);
    if (!frame.can_mark) after_ = After::first_drop;
    return dropping_ = true;
  }

 private:
  enum class After : std::uint8_t { nothing, first_drop, later_drop };

  bool above_for_an_interval(Time now, bool above) noexcept {
    if (!above) {
      first_above_time_ = never;
    } else if (first_above_time_ == never) {
      first_above_time_ = now + aqm_.interval;
    }
    return now >= first_above_time_;
  }

  Time control_law(Time from) const noexcept {
    const double step = static_cast<double>(aqm_.interval.count()) / std::sqrt(static_cast<double>(count_));
    return from + Duration(static_cast<std::int64_t>(step));
  }

  const Aqm& aqm_;
  Time first_above_time_ = never;
  Time next_{};
  std::uint64_t count_ = 0;
  std::uint64_t last_count_ = 0;
  bool dropping_ = false;
  After after_ = After::nothing;
};

}  // namespace

const Registered<DisciplineKind> codel(30, {.name = "codel",
                                            .sample = "codel target 200us interval 2ms",
                                            .read = read_codel,
                                            .write = write_codel,
                                            .make = pipeline::make_discipline<Codel>,
                                            .drops_queued = true});

}  // namespace linksmith::effects
