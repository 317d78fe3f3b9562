// Decides when each frame leaves a link's rate: a serialiser, or with a burst a token bucket. Time is kept to
// a fraction of a nanosecond, so the rate never drifts; only the answers are rounded, upwards.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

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

  // When the next frame is taken from the queue: as its first bit leaves, or as its tokens exist.
  Time ready(Time arrival, std::uint32_t length) const noexcept {
    if (rate_ == 0) return arrival;
    return std::max(arrival, rounded_up(serialises() ? rested_ : tokens_exist(time_for(length), length)));
  }

  // Whether it is idle with a full bucket, so that its rate makes no difference.
  bool rests(Time now) const noexcept {
    return paused_ ? owed_ == 0 : rate_ == 0 || rounded_up(rested_) <= now;
  }

  // Stops sending bits and gaining tokens. Nothing else may be asked of it until retune().
  void pause(Time now) noexcept {
    if (std::exchange(paused_, true)) return;
    const std::int64_t ahead = rested_.nanoseconds - now.time_since_epoch().count();
    owed_ = rate_ == 0 || ahead < 0 ? 0 : Wide{static_cast<std::uint64_t>(ahead)} * rate_ + rested_.part;
  }

  // The bits of a frame that are still unsent go at the new rate, and a bucket keeps its tokens. Returns when
  // that frame leaves.
  Time retune(Time now, BitRate rate, std::uint64_t burst) noexcept {
    pause(now);
    Wide owed = serialises() == (burst == 0) ? owed_ : 0;
    if (!serialises() && burst != 0 && rate_ != 0) {
      owed += Wide{burst} * byte_cost;
      owed -= std::min(owed, Wide{burst_} * byte_cost);
    }
    *this = RateStage(rate, burst);
    if (rate_ == 0) return now;
    rested_ = {now.time_since_epoch().count() + static_cast<std::int64_t>(owed / rate_),
               static_cast<std::uint64_t>(owed % rate_)};
    return serialises() ? rounded_up(rested_) : now;
  }

  // Undoes send() for a frame that still waits for a bucket's tokens.
  void give_back() noexcept {
    if (rate_ != 0) rested_ = sum(rested_, {-last_cost_.nanoseconds - 1, rate_ - last_cost_.part});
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

  // A serialiser's work on a run of frames that are as long as the last, in a form that stays in registers.
  struct Cadence {
    std::int64_t leaves;  // the last frame, rounded up
    std::int64_t spare;   // what the rounding added, in parts
    std::int64_t parts;   // of a nanosecond
    std::int64_t cost;
    std::int64_t cost_parts;

    Time send(Time arrival) noexcept {
      if (const std::int64_t start = arrival.time_since_epoch().count(); start >= leaves) [[unlikely]] {
        leaves = start;
        spare = 0;
      }
      spare -= cost_parts;
      const std::int64_t borrow = spare >> 63U;
      spare += borrow & parts;
      leaves += cost - borrow;
      return Time(Duration(leaves));
    }
  };

  // Right after a send() that gave `leaves`. Not for a bucket.
  Cadence cadence(Time leaves) const noexcept {
    const std::uint64_t spare = rested_.part == 0 ? 0 : rate_ - rested_.part;
    return {leaves.time_since_epoch().count(), static_cast<std::int64_t>(spare),
            static_cast<std::int64_t>(rate_), last_cost_.nanoseconds,
            static_cast<std::int64_t>(last_cost_.part)};
  }

  // Goes on from where that has got to.
  void follow(const Cadence& cadence) noexcept {
    if (rate_ == 0) return;
    rested_ = cadence.spare == 0
                  ? Exact{cadence.leaves, 0}
                  : Exact{cadence.leaves - 1, rate_ - static_cast<std::uint64_t>(cadence.spare)};
  }

 private:
  // In nanoseconds times bits a second.
  static constexpr std::uint64_t byte_cost = 8'000'000'000;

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
    const std::uint64_t scaled = bytes * byte_cost;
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
  bool paused_ = false;
  Wide owed_ = 0;  // while paused, what it must send to be rested, in the unit of byte_cost
};

}  // namespace linksmith
