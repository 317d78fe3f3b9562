// Decides when each frame leaves a link that follows a Mahimahi trace. A "chance" is one delivery
// opportunity. Small frames share one, a large frame leaves with its last byte, and unused bytes are lost.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "link/pattern/trace.h"

namespace linksmith::inline link {

class TraceStage {
 public:
  // `trace` must outlive the stage. Delivery opportunities up to `from` are skipped.
  TraceStage(const Trace& trace, Time origin, Time from) noexcept
      : trace_(&trace), origin_(origin), lap_start_(origin) {
    find_chance();
    ready(from);
  }

  // The first opportunity for the next frame. Opportunities at or before its arrival cannot be used.
  Time ready(Time arrival) noexcept {
    if (left_ == 0) next_chance();
    if (chance_ > arrival) [[likely]] {
      return chance_;
    }
    const Duration into_lap = (arrival - origin_) % trace_->period();
    lap_start_ = arrival - into_lap;
    const auto later =
        std::ranges::upper_bound(trace_->opportunities, into_lap / std::chrono::milliseconds(1));
    index_ = static_cast<std::size_t>(later - trace_->opportunities.begin());
    left_ = Trace::opportunity_bytes;
    find_chance();
    return chance_;
  }

  // Sends the frame that ready() was last called for, and returns its departure time.
  Time send(std::uint32_t length) noexcept {
    std::uint32_t cost = cost_of(length);
    for (; cost > left_; next_chance()) cost -= left_;
    left_ -= cost;
    return chance_;
  }

  // A copy of the state, for a tight loop over frames of one length. send() returns `never` for a frame that
  // cannot use the current opportunity.
  struct SendState {
    Time chance;
    std::uint32_t left;
    std::uint32_t cost;

    Time ready(Time /*arrival*/) const noexcept { return chance; }
    Time send(Time arrival, Time /*start*/) noexcept {
      return std::exchange(left, left - cost) < cost || arrival >= chance ? never : chance;
    }
  };
  SendState send_state(std::uint32_t length) const noexcept { return {chance_, left_, cost_of(length)}; }
  void follow(const SendState& ahead) noexcept { left_ = ahead.left; }

 private:
  static std::uint32_t cost_of(std::uint32_t length) noexcept {
    return std::max(length, Trace::free_bytes + 1) - Trace::free_bytes;
  }
  void find_chance() noexcept {
    chance_ = lap_start_ + std::chrono::milliseconds(trace_->opportunities[index_]);
  }

  void next_chance() noexcept {
    left_ = Trace::opportunity_bytes;
    if (++index_ == trace_->opportunities.size()) {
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
  std::uint32_t left_ = Trace::opportunity_bytes;
};

}  // namespace linksmith::inline link
