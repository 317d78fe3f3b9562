// Decides when each frame leaves a link that follows a Mahimahi trace. Small frames share a chance, a large
// one leaves with its last byte, and bytes that nothing waits for are lost.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "link/pattern/trace.h"

namespace linksmith::inline link {

class TraceStage {
 public:
  // `trace` must outlive it. Chances up to `from` are gone.
  TraceStage(const Trace& trace, Time origin, Time from) noexcept
      : trace_(&trace), origin_(origin), lap_start_(origin) {
    find_chance();
    ready(from);
  }

  // The first chance for the next frame. Those up to its arrival were spent before it was queued.
  Time ready(Time arrival) noexcept {
    if (left_ == 0) next_chance();
    if (chance_ > arrival) [[likely]] {
      return chance_;
    }
    const Duration into_lap = (arrival - origin_) % trace_->period();
    lap_start_ = arrival - into_lap;
    const auto later = std::ranges::upper_bound(trace_->chances, into_lap / std::chrono::milliseconds(1));
    index_ = static_cast<std::size_t>(later - trace_->chances.begin());
    left_ = Trace::chance_bytes;
    find_chance();
    return chance_;
  }

  // Takes on the frame that ready() was asked about, and returns when it leaves.
  Time send(std::uint32_t length) noexcept {
    std::uint32_t cost = cost_of(length);
    for (; cost > left_; next_chance()) cost -= left_;
    left_ -= cost;
    return chance_;
  }

  // Its work on frames of one length for as long as they share the present chance. Any other leaves never.
  struct Cadence {
    Time chance;
    std::uint32_t left;
    std::uint32_t cost;

    Time ready(Time /*arrival*/) const noexcept { return chance; }
    Time send(Time arrival, Time /*start*/) noexcept {
      return std::exchange(left, left - cost) < cost || arrival >= chance ? never : chance;
    }
  };
  Cadence cadence(std::uint32_t length) const noexcept { return {chance_, left_, cost_of(length)}; }
  void follow(const Cadence& ahead) noexcept { left_ = ahead.left; }

 private:
  static std::uint32_t cost_of(std::uint32_t length) noexcept {
    return std::max(length, Trace::free_bytes + 1) - Trace::free_bytes;
  }
  void find_chance() noexcept { chance_ = lap_start_ + std::chrono::milliseconds(trace_->chances[index_]); }

  void next_chance() noexcept {
    left_ = Trace::chance_bytes;
    if (++index_ == trace_->chances.size()) {
      index_ = 0;
      lap_start_ += trace_->period();
    }
    find_chance();
  }

  const Trace* trace_;
  Time origin_;
  Time lap_start_;
  Time chance_{};
  std::size_t index_ = 0;
  std::uint32_t left_ = Trace::chance_bytes;
};

}  // namespace linksmith::inline link
