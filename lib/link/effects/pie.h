// PIE as in appendix A of RFC 8033, with the queue's delay taken from timestamps.
#pragma once

#include <algorithm>

#include "link/effects/aqm.h"
#include "link/pipeline/queue_discipline.h"

namespace linksmith::effects {

class Pie final : public pipeline::QueueDiscipline {
 public:
  explicit Pie(const Aqm& aqm) noexcept : aqm_(aqm) {}

  // The update timer starts with the first frame.
  Watch watch() const noexcept override { return {.time = next_update_ == never ? Time{} : next_update_}; }
  bool is_quiet(Time now) const noexcept override {
    return probability_ == 0 && now < next_update_ && next_update_ != never;
  }

  pipeline::EnqueueResult on_enqueue(const pipeline::EnqueueBatch& batch) noexcept override {
    update_until(batch.time, batch.last_sojourn);
    const Duration half = aqm_.target / 2;
    if (probability_ == 0 && delay_ < half && old_delay_ < half) burst_spent_ = {};
    if (probability_ == 0 || burst_spent_ < aqm_.burst || (old_delay_ < half && probability_ < 0.2))
      return {batch.frames.size()};
    const Chance chance({probability_});
    std::uint64_t queued = batch.queued.bytes;
    for (std::size_t i = 0; i < batch.frames.size(); ++i) {
      const std::uint64_t charged = batch.frame_cost.charge(batch.frames[i].length);
      // RFC 8033 section 5.1: drop instead of marking at a high probability, to restrain unresponsive
      // senders.
      if (queued > 2 * charged && chance.happens(batch.draws.at(batch.position + i)))
        return {i, probability_ < 0.1 ? pipeline::Signal::congestion : pipeline::Signal::drop};
      queued += charged;
    }
    return {batch.frames.size()};
  }

  pipeline::Signal on_dequeue(const pipeline::Dequeue& frame) noexcept override {
    update_until(frame.time, frame.last_sojourn);
    return pipeline::Signal::none;
  }
  void on_empty(Time time, Duration last_sojourn) noexcept override { update_until(time, last_sojourn); }

  double probability() const noexcept { return probability_; }

 private:
  // The queueing delay has been constant since `next_update_`, so all overdue updates can be made at once.
  void update_until(Time now, Duration delay) noexcept {
    delay_ = delay;
    if (next_update_ == never) next_update_ = now + aqm_.interval;
    while (next_update_ <= now) {
      const std::int64_t updates = update() ? 1 : (now - next_update_) / aqm_.interval + 1;
      next_update_ += updates * aqm_.interval;
      burst_spent_ = std::min(burst_spent_ + updates * aqm_.interval, aqm_.burst);
    }
  }

  // Returns whether anything changed.
  bool update() noexcept {
    double step = aqm_.alpha * to_seconds(delay_ - aqm_.target) + aqm_.beta * to_seconds(delay_ - old_delay_);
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

  const Aqm& aqm_;
  double probability_ = 0;
  Duration delay_{};
  Duration old_delay_{};
  Duration burst_spent_{};
  Time next_update_ = never;
};

}  // namespace linksmith::effects
