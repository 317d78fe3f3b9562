// Decides when each frame leaves a rate-limited link: a serialiser, or a token bucket if `burst` is set. Time
// is kept to a fraction of a nanosecond, so the rate never drifts; only the results are rounded, upwards.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/quantities.h"

namespace linksmith::pipeline {

// The cost of one byte in nanoseconds times bit/s. Dividing it by a rate gives the time per byte.
inline constexpr std::uint64_t byte_cost = 8'000'000'000;

// Lengths include the link's overhead. Frames must be given in order of arrival. The state is small, so that
// a loop can copy it.
class RateLimiter {
  // An exact time: `whole - spare / parts_` nanoseconds.
  struct Exact {
    std::int64_t whole = 0;
    std::int64_t spare = 0;
  };

 public:
  RateLimiter(BitRate rate, std::uint64_t burst) noexcept
      : rate_(static_cast<std::int64_t>(rate.bits_per_second)), burst_(burst), fill_time_(time_for(burst)) {}

  // A frame that is being serialised no longer counts as queued.
  bool serialises() const noexcept { return burst_ == 0; }

  // A copy of the state for a tight loop over frames of one length, small enough to stay in registers.
  template <bool Serialises>
  struct SendState {
    Exact idle_at, cost, credit;
    std::int64_t parts;

    // When a frame is dequeued: as its first bit is sent, or as soon as there are enough tokens.
    Time ready(Time arrival) const noexcept {
      return std::max(arrival, rounded_up(Serialises ? idle_at : sum(idle_at, credit, parts)));
    }

    // Sends the frame, and returns its departure time. `start` is the result of ready().
    Time send(Time arrival, Time start) noexcept {
      if (arrival >= rounded_up(idle_at)) [[unlikely]] {
        asm volatile("");  // forces a branch, which keeps this out of the loop's dependency chain
        idle_at = {arrival.time_since_epoch().count(), 0};
      }
      idle_at = sum(idle_at, cost, parts);
      return Serialises ? rounded_up(idle_at) : start;
    }
  };

  // Sets the frame length for the following calls to ready(), send() and send_state().
  void set_length(std::uint32_t length) noexcept {
    if (std::exchange(length_, length) == length) return;
    cost_ = time_for(length);
    // A frame larger than the bucket waits until the bucket is full.
    if (!serialises())
      credit_ =
          length >= burst_ ? Exact{} : sum(cost_, {1 - fill_time_.whole, parts_ - fill_time_.spare}, parts_);
  }
  std::uint32_t length() const noexcept { return length_; }
  // The time to serialise a frame, rounded up.
  Duration time_of(std::uint32_t length) const noexcept {
    return Duration((length == length_ ? cost_ : time_for(length)).whole);
  }

  template <bool Serialises>
  SendState<Serialises> send_state() const noexcept {
    return {idle_at_, cost_, Serialises ? Exact{} : credit_, parts_};
  }
  template <bool Serialises>
  void follow(const SendState<Serialises>& ahead) noexcept {
    idle_at_ = ahead.idle_at;
  }

  Time ready(Time arrival) const noexcept {
    return serialises() ? send_state<true>().ready(arrival) : send_state<false>().ready(arrival);
  }
  Time send(Time arrival, Time start) noexcept {
    SendState<true> ahead = send_state<true>();
    const Time done = ahead.send(arrival, start);
    follow(ahead);
    return serialises() ? done : start;
  }

  // Keeps the limiter busy with `debt` that is paid at `rate`, starting no earlier than `from`.
  void skip(Time from, Uint128 debt, std::uint64_t rate) noexcept {
    if (from >= rounded_up(idle_at_)) idle_at_ = {from.time_since_epoch().count(), 0};
    const Exact time = std::cmp_equal(rate, rate_)
                           ? time_to_send(debt)
                           : Exact{static_cast<std::int64_t>((debt + rate / 2) / rate)};
    idle_at_ = sum(idle_at_, time, parts_);
  }

  // Whether the limiter is idle with a full bucket, so that its rate makes no difference.
  bool is_idle_at(Time now) const noexcept { return rate_ == 0 || rounded_up(idle_at_) <= now; }

  // The debt that is left at `now` before the limiter is idle, in the unit of byte_cost.
  Uint128 owed(Time now) const noexcept {
    if (is_idle_at(now)) return 0;
    return Uint128{static_cast<std::uint64_t>((rounded_up(idle_at_) - now).count())} *
               static_cast<std::uint64_t>(rate_) -
           static_cast<std::uint64_t>(idle_at_.spare);
  }

  // Changes the rate. The unsent bits of the current frame go at the new rate, and a bucket keeps its tokens.
  // Returns the departure time of that frame.
  Time retune(Time now, Uint128 debt, BitRate rate, std::uint64_t burst) noexcept {
    if (serialises() != (burst == 0)) debt = 0;
    if (!serialises() && burst != 0 && rate_ != 0) {
      debt += Uint128{burst} * byte_cost;
      debt -= std::min(debt, Uint128{burst_} * byte_cost);
    }
    *this = RateLimiter(rate, burst);
    const Exact left = time_to_send(debt);
    idle_at_ = {now.time_since_epoch().count() + left.whole, left.spare};
    return serialises() ? rounded_up(idle_at_) : now;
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

  Exact idle_at_{};  // when the serialiser falls idle, or the bucket is full again
  Exact cost_{};
  std::int64_t rate_;
  std::int64_t parts_ = std::max<std::int64_t>(rate_, 1);
  std::uint64_t burst_;
  std::uint32_t length_ = 0;
  Exact credit_{};  // the offset from `idle_at_` to when the frame has enough tokens
  Exact fill_time_;
};

}  // namespace linksmith::pipeline
