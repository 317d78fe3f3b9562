// Decides when each frame leaves a link that follows a Mahimahi trace. Small frames share a chance, a large
// one leaves with its last byte, and bytes that nothing waits for are lost.
#pragma once

#include <algorithm>
#include <cstdint>

#include "pattern/trace.h"

namespace linksmith {

class TraceStage {
 public:
  // `trace` must outlive it. Chances up to `from` are gone.
  TraceStage(const Trace& trace, Time origin, Time from) noexcept
      : trace_(&trace), origin_(origin), lap_start_(origin) {
    ready(from);
  }

  // The first chance for the next frame. Those up to its arrival were spent before it was queued.
  Time ready(Time arrival) noexcept {
    if (left_ == 0) next_chance();
    if (chance() > arrival) return chance();
    const Duration into_lap = (arrival - origin_) % trace_->period();
    lap_start_ = arrival - into_lap;
    const auto later = std::ranges::upper_bound(trace_->chances, into_lap / std::chrono::milliseconds(1));
    index_ = static_cast<std::size_t>(later - trace_->chances.begin());
    left_ = Trace::chance_bytes;
    return chance();
  }

  // Takes on the frame that ready() was asked about, and returns when it leaves.
  Time send(std::uint32_t length) noexcept {
    std::uint32_t cost = std::max(length, Trace::free_bytes + 1) - Trace::free_bytes;
    for (; cost > left_; next_chance()) cost -= left_;
    left_ -= cost;
    return chance();
  }

 private:
  Time chance() const noexcept { return lap_start_ + std::chrono::milliseconds(trace_->chances[index_]); }

  void next_chance() noexcept {
    left_ = Trace::chance_bytes;
    if (++index_ < trace_->chances.size()) return;
    index_ = 0;
    lap_start_ += trace_->period();
  }

  const Trace* trace_;
  Time origin_;
  Time lap_start_;
  std::size_t index_ = 0;
  std::uint32_t left_ = Trace::chance_bytes;
};

}  // namespace linksmith
