// Decides when each frame of a queue or a class leaves: at a rate, by a trace, or not at all.
#pragma once

#include <optional>

#include "link/pattern/effect.h"
#include "link/pipeline/rate_limiter.h"
#include "link/trace_stage.h"

namespace linksmith::pipeline {

// A pace is a rate in bit/s, `unlimited_rate`, `traced`, or 0 while nothing leaves.
class Pacer {
 public:
  static constexpr std::uint64_t traced = own_value;

  std::uint64_t pace() const noexcept { return pace_; }
  bool is_at_rate() const noexcept { return pace_ != 0 && pace_ < unlimited_rate; }
  // Whether a frame takes time to send, as on a wire.
  bool serialises() const noexcept { return is_at_rate() && burst_ == 0; }
  bool is_idle_at(Time now) const noexcept { return pace_ == 0 ? owed_ == 0 : rate.is_idle_at(now); }

  // When a frame that has waited since `arrival` is dequeued.
  [[gnu::always_inline]] Time ready(Time arrival, std::uint32_t charged) noexcept {
    if (pace_ == 0 || pace_ == traced) [[unlikely]] {
      return pace_ == 0 ? never : trace_stage->ready(arrival);
    }
    rate.set_length(charged);
    return rate.ready(std::max(arrival, not_before));
  }
  // Sends the frame for which ready() has just returned `start`, and returns its departure time.
  [[gnu::always_inline]] Time send(Time arrival, Time start, std::uint32_t charged) noexcept {
    return pace_ == traced ? trace_stage->send(charged) : rate.send(std::max(arrival, not_before), start);
  }

  // The first trace starts at `origin`, and one that is set later at `now`. `trace` may be null.
  void use_trace(const Trace* trace, Time now, Time origin) noexcept {
    if (std::exchange(is_tuned_, true) && trace != trace_) {
      trace_origin_ = now;
      trace_stage.reset();
    }
    trace_ = trace;
    if (trace_origin_ == never) trace_origin_ = origin;
  }
  // Exempt frames do not start the trace's clock, so they pass at once until another frame has started it.
  std::optional<std::uint64_t> pace_of_trace() const noexcept {
    if (trace_ == nullptr) return std::nullopt;
    return trace_origin_ == never ? unlimited_rate : traced;
  }
  void rewind() noexcept {
    trace_origin_ = never;
    trace_stage.reset();
  }

  bool has(std::uint64_t pace, std::uint64_t burst) const noexcept {
    return pace == pace_ && burst == burst_ && (pace != traced || trace_stage);
  }
  // Returns the departure time of a frame that is being serialised.
  Time retune(Time now, std::uint64_t pace, std::uint64_t burst) noexcept {
    if (pace_ != 0) owed_ = rate.owed(now);
    pace_ = pace;
    burst_ = burst;
    not_before = now;
    if (pace == traced) trace_stage.emplace(*trace_, trace_origin_, now);
    return pace == 0 ? never : rate.retune(now, owed_, {pace < unlimited_rate ? pace : 0}, burst);
  }
  // As RateLimiter::skip(), for a rate that may be 0.
  void skip(Time from, Uint128 debt, std::uint64_t its_rate) noexcept {
    its_rate == 0 ? void(owed_ += debt) : rate.skip(from, debt, its_rate);
  }

 private:
  std::uint64_t pace_ = unlimited_rate;

 public:
  Time not_before{};
  // These two are for a tight loop over many frames.
  RateLimiter rate{{}, 0};
  std::optional<TraceStage> trace_stage;

 private:
  Uint128 owed_ = 0;  // the rate limiter's debt, saved while the pace is 0
  std::uint64_t burst_ = 0;
  const Trace* trace_ = nullptr;
  Time trace_origin_ = never;
  bool is_tuned_ = false;
};

}  // namespace linksmith::pipeline
