// Counts durations in buckets that are at most 1/32 wide, in constant time and space.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/quantities.h"

namespace linksmith {

class Histogram {
 public:
  static constexpr std::size_t bucket_of(Duration value) noexcept {
    const auto nanoseconds = static_cast<std::uint64_t>(std::clamp(value, Duration::zero(), longest).count());
    const auto shift = static_cast<unsigned>(std::bit_width(nanoseconds | steps)) - step_bits - 1;
    return shift * steps + (nanoseconds >> shift);
  }

  void add(Duration value, std::uint64_t times = 1) noexcept {
    buckets_[bucket_of(value)] += times;
    count_ += times;
    max_ = std::max(max_, value);
  }

  Duration max() const noexcept { return max_; }
  // A bound that at least `share` of the values keep to: the top of their bucket, so it never flatters.
  Duration quantile(double share) const noexcept;

  // Of the values that it has and `earlier` had not. Its maximum is a bound too.
  Histogram since(const Histogram& earlier) const noexcept;

 private:
  static constexpr unsigned step_bits = 5;
  static constexpr std::uint64_t steps = 1U << step_bits;
  static constexpr unsigned value_bits = 36;  // about a minute
  static constexpr Duration longest{(std::uint64_t{1} << value_bits) - 1};

  std::uint64_t count_ = 0;
  Duration max_{};
  std::array<std::uint64_t, (value_bits - step_bits + 1) * steps> buckets_{};
};

}  // namespace linksmith
