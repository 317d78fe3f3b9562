// Decides when each frame leaves a link's rate: a serialiser, or with a burst a token bucket. Time is kept to
// a fraction of a nanosecond, so the rate never drifts; only the answers are rounded, upwards.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/quantities.h"

namespace linksmith::pipeline {

// In nanoseconds times bits a second.
inline constexpr std::uint64_t byte_cost = 8'000'000'000;

// Lengths include the link's overhead. Frames must be given in order of arrival. It is small, for a loop to
// copy.
class RateLimiter {
  // whole - spare / parts_ nanoseconds
  struct Exact {
    std::int64_t whole = 0;
    std::int64_t spare = 0;
  };

 public:
  RateLimiter(BitRate rate, std::uint64_t burst) noexcept
      : rate_(static_cast<std::int64_t>(rate.bits_per_second)), burst_(burst), fill_time_(time_for(burst)) {}

  // A serialiser works on the first frame in line, which then no longer counts as queued.
  bool serialises() const noexcept { return burst_ == 0; }

  // Its work on frames of one length, in a form that stays in registers.
  template <bool Serialises>
  struct Cadence {
    Exact rested, cost, credit;
    std::int64_t parts;

    // When a frame is taken from the queue: as its first bit leaves, or as its tokens exist.
    Time ready(Time arrival) const noexcept {
      return std::max(arrival, rounded_up(Serialises ? rested : sum(rested, credit, parts)));
    }

    // Takes it on, and returns when it leaves. `start` is what ready() gave.
    Time send(Time arrival, Time start) noexcept {
      if (arrival >= rounded_up(rested)) [[unlikely]] {
        asm volatile("");  // as a branch, it keeps out of the chain from frame to frame
        rested = {arrival.time_since_epoch().count(), 0};
      }
      rested = sum(rested, cost, parts);
      return Serialises ? rounded_up(rested) : start;
    }
  };

  // The rest are about a frame of this length.
  void weigh(std::uint32_t length) noexcept {
    if (std::exchange(length_, length) == length) return;
    cost_ = time_for(length);
    // One that is larger than the bucket waits for a full one.
    if (!serialises())
      credit_ =
          length >= burst_ ? Exact{} : sum(cost_, {1 - fill_time_.whole, parts_ - fill_time_.spare}, parts_);
  }
  template <bool Serialises>
  Cadence<Serialises> cadence() const noexcept {
    return {rested_, cost_, Serialises ? Exact{} : credit_, parts_};
  }
  template <bool Serialises>
  void follow(const Cadence<Serialises>& ahead) noexcept {
    rested_ = ahead.rested;
  }

  Time ready(Time arrival) const noexcept {
    return serialises() ? cadence<true>().ready(arrival) : cadence<false>().ready(arrival);
  }
  Time send(Time arrival, Time start) noexcept {
    Cadence<true> ahead = cadence<true>();
    const Time done = ahead.send(arrival, start);
    follow(ahead);
    return serialises() ? done : start;
  }

  // Whether it is idle with a full bucket, so that its rate makes no difference.
  bool rests(Time now) const noexcept { return rate_ == 0 || rounded_up(rested_) <= now; }

  // What it must send from `now` on to be rested, in the unit of byte_cost.
  Wide owed(Time now) const noexcept {
    if (rests(now)) return 0;
    return Wide{static_cast<std::uint64_t>((rounded_up(rested_) - now).count())} *
               static_cast<std::uint64_t>(rate_) -
           static_cast<std::uint64_t>(rested_.spare);
  }

  // The bits of a frame that are still unsent go at the new rate, and a bucket keeps its tokens. Returns when
  // that frame leaves.
  Time retune(Time now, Wide debt, BitRate rate, std::uint64_t burst) noexcept {
    if (serialises() != (burst == 0)) debt = 0;
    if (!serialises() && burst != 0 && rate_ != 0) {
      debt += Wide{burst} * byte_cost;
      debt -= std::min(debt, Wide{burst_} * byte_cost);
    }
    *this = RateLimiter(rate, burst);
    const Exact left = time_to_send(debt);
    rested_ = {now.time_since_epoch().count() + left.whole, left.spare};
    return serialises() ? rounded_up(rested_) : now;
  }

 private:
  static Time rounded_up(Exact time) noexcept { return Time(Duration(time.whole)); }

  template <class Number>
  Exact time_to_send(Number debt) const noexcept {
    if (rate_ == 0) return {};
    const auto rate = static_cast<std::uint64_t>(rate_);
    const Number whole = (debt + rate - 1) / rate;
    return {static_cast<std::int64_t>(whole), static_cast<std::int64_t>(whole * rate - debt)};
  }
  // Does not overflow up to 2 GB.
  Exact time_for(std::uint64_t bytes) const noexcept { return time_to_send(bytes * byte_cost); }

  static Exact sum(Exact a, Exact b, std::int64_t parts) noexcept {
    const std::int64_t over =
        a.spare + (b.spare - parts);  // not negative if the spare parts make a nanosecond
    const auto spare =
        std::min(static_cast<std::uint64_t>(over), static_cast<std::uint64_t>(a.spare + b.spare));
    return {a.whole + ((b.whole - 1) - (over >> 63U)), static_cast<std::int64_t>(spare)};
  }

  Exact rested_{};  // when the serialiser falls idle, or the bucket is full again
  Exact cost_{};
  std::int64_t rate_;
  std::int64_t parts_ = std::max<std::int64_t>(rate_, 1);
  std::uint64_t burst_;
  std::uint32_t length_ = 0;
  Exact credit_{};  // from `rested_` to when its tokens exist
  Exact fill_time_;
};

}  // namespace linksmith::pipeline
