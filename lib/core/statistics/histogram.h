// A log-linear histogram of durations, with a relative error of at most 1/32 and constant time and space.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/quantities.h"

namespace linksmith::inline statistics {

class Histogram {
 public:
  static constexpr std::size_t bucket_of(Duration value) noexcept {
    if (value < Duration(steps)) return static_cast<std::size_t>(std::max(value, Duration::zero()).count());
    // A double's exponent and top mantissa bits form a log-linear bucket index.
    const auto number = [](double nanoseconds) {
      return std::bit_cast<std::uint64_t>(nanoseconds) >> (52 - step_bits);
    };
    return number(static_cast<double>(std::min(value, longest).count())) - number(steps) + steps;
  }

  void add(Duration value, std::uint64_t times = 1) noexcept {
    buckets_[bucket_of(value)] += times;
    count_ += times;
    max_ = std::max(max_, value);
  }

  // Adds values by their bucket_of() indices. `most` is the largest value.
  void add_buckets(std::span<const std::uint16_t> buckets, Duration most) noexcept {
    for (const std::uint16_t bucket : buckets) ++buckets_[bucket];
    count_ += buckets.size();
    max_ = std::max(max_, most);
  }

  // Adds values that lie from `least` to `most`. It is fast when they share a bucket, as a burst's often do.
  void add_between(std::span<const Duration> values, Duration least, Duration most) noexcept {
    if (bucket_of(least) == bucket_of(most)) return add(most, values.size());
    for (const Duration value : values) ++buckets_[bucket_of(value)];
    count_ += values.size();
    max_ = std::max(max_, most);
  }

  // Adds `now - time` for each of `times`, which must be sorted.
  void add_ages(std::span<const Time> times, Time now) noexcept {
    if (bucket_of(now - times.front()) == bucket_of(now - times.back()))
      return add(now - times.front(), times.size());
    // Interleave four parts of the list, since successive increments of one bucket wait for each other.
    const std::size_t quarter = times.size() / 4;
    for (std::size_t i = 0; i < quarter; ++i) {
#pragma GCC unroll 4
      for (std::size_t part = 0; part < 4; ++part) ++buckets_[bucket_of(now - times[part * quarter + i])];
    }
    for (const Time time : times.subspan(4 * quarter)) ++buckets_[bucket_of(now - time)];
    count_ += times.size();
    max_ = std::max(max_, now - times.front());
  }

  Histogram& operator+=(const Histogram& other) noexcept {
    for (std::size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
    count_ += other.count_;
    max_ = std::max(max_, other.max_);
    return *this;
  }

  std::uint64_t count() const noexcept { return count_; }
  Duration max() const noexcept { return max_; }
  // The upper edge of the bucket that holds the quantile `share` (0.99 for p99), so it never underestimates.
  Duration quantile(double share) const noexcept;

  // The upper edge and the count of each non-empty bucket.
  std::vector<std::pair<Duration, std::uint64_t>> filled() const;

  // The values added since the snapshot `earlier`. The result's max() is only an upper bound.
  Histogram since(const Histogram& earlier) const noexcept;

 private:
  static constexpr unsigned step_bits = 5;
  static constexpr std::uint64_t steps = 1U << step_bits;
  static constexpr unsigned value_bits = 36;  // about a minute
  static constexpr Duration longest{(std::uint64_t{1} << value_bits) - 1};

  Duration top_of(std::size_t bucket) const noexcept;

  std::uint64_t count_ = 0;
  Duration max_{};
  std::array<std::uint64_t, (value_bits - step_bits + 1) * steps> buckets_{};
};

}  // namespace linksmith::inline statistics
