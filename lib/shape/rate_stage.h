// Decides when each frame leaves a link's rate: a serialiser, or with a burst a token bucket. Time is kept to
// a fraction of a nanosecond, so the rate never drifts; only the answers are rounded, upwards.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/quantities.h"

namespace linksmith {

// Lengths include the link's overhead. Frames must be given in order of arrival.
class RateStage {
 public:
  RateStage(BitRate rate, std::uint64_t burst) noexcept
      : rate_(rate.bits_per_second), burst_(burst), fill_time_(rate.limited() ? time_for(burst) : Exact{}) {}

  // A serialiser works on the first frame in line, which then no longer counts as queued.
  bool serialises() const noexcept { return burst_ == 0; }

  // Whether a frame that finds nothing in line can do without a place in the queue.
  bool takes_at_once(Time arrival, std::uint32_t length) const noexcept {
    return rate_ == 0 || serialises() || rounded_up(tokens_exist(time_for(length), length)) <= arrival;
  }

  // Takes on the next frame, and returns when it leaves.
  Time send(Time arrival, std::uint32_t length) noexcept {
    if (rate_ == 0) return arrival;
    if (length != last_length_) {
      last_length_ = length;
      last_cost_ = time_for(length);
    }
    const Exact arrived{arrival.time_since_epoch().count(), 0};
    if (serialises()) {
      rested_ = sum(std::max(rested_, arrived), last_cost_);
      return rounded_up(rested_);
    }
    const Exact leaves = std::max(tokens_exist(last_cost_, length), arrived);
    rested_ = sum(std::max(rested_, leaves), last_cost_);
    return rounded_up(leaves);
  }

 private:
  // nanoseconds + part / rate_
  struct Exact {
    std::int64_t nanoseconds = 0;
    std::uint64_t part = 0;

    bool operator<(const Exact& other) const noexcept {
      return nanoseconds != other.nanoseconds ? nanoseconds < other.nanoseconds : part < other.part;
    }
  };

  static Time rounded_up(Exact time) noexcept {
    return Time(Duration(time.nanoseconds + (time.part != 0 ? 1 : 0)));
  }

  // Does not overflow up to 2 GB.
  Exact time_for(std::uint64_t bytes) const noexcept {
    const std::uint64_t scaled = bytes * 8'000'000'000U;
    return {static_cast<std::int64_t>(scaled / rate_), scaled % rate_};
  }

  Exact sum(Exact a, Exact b) const noexcept {
    const std::uint64_t part = a.part + b.part;
    const bool carry = part >= rate_;
    return {a.nanoseconds + b.nanoseconds + (carry ? 1 : 0), carry ? part - rate_ : part};
  }

  // A frame larger than the bucket waits for a full one.
  Exact tokens_exist(Exact cost, std::uint32_t length) const noexcept {
    if (length >= burst_) return rested_;
    const Exact minus_fill_time{-fill_time_.nanoseconds - 1, rate_ - fill_time_.part};
    return sum(sum(rested_, cost), minus_fill_time);
  }

  std::uint64_t rate_;
  std::uint64_t burst_;
  Exact fill_time_;
  Exact rested_{};  // when the serialiser falls idle, or the bucket is full again
  std::uint32_t last_length_ = 0;
  Exact last_cost_{};
};

}  // namespace linksmith
