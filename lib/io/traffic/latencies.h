// The distribution of a trial's latencies. The histograms hold the distance from a typical latency (the
// centre), so that they resolve microseconds however long the path is.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/statistics/histogram.h"

namespace linksmith::inline traffic {

class Latencies {
 public:
  Latencies() = default;
  explicit Latencies(Duration centre) noexcept : centre_(centre) {}

  // Overwrites `values`.
  void add(std::span<Duration> values) noexcept {
    if (values.empty()) return;
    const auto [least, most] = std::ranges::minmax(values);
    least_ = std::min(least_, least);
    most_ = std::max(most_, most);
    count_ += values.size();
    Duration sum{};
    for (Duration& value : values) sum += std::exchange(value, value - centre_);
    seconds_ += to_seconds(sum);
    if (least >= centre_) return above_.add_between(values, least - centre_, most - centre_);
    for (const Duration value : values) value < Duration::zero() ? below_.add(-value) : above_.add(value);
  }

  // `other` must have the same centre.
  void operator+=(const Latencies& other) noexcept {
    least_ = std::min(least_, other.least_);
    most_ = std::max(most_, other.most_);
    count_ += other.count_;
    seconds_ += other.seconds_;
    below_ += other.below_;
    above_ += other.above_;
  }

  std::uint64_t count() const noexcept { return count_; }
  // least(), most(), mean() and quantile() need count() > 0.
  Duration least() const noexcept { return least_; }
  Duration most() const noexcept { return most_; }
  Duration mean() const noexcept { return from_seconds(seconds_ / static_cast<double>(count_)); }
  // An upper bound on the quantile `share` (0.99 for p99), accurate to 3% of its distance from the centre.
  Duration quantile(double share) const;

  // The number of latencies below the centre.
  std::uint64_t count_below() const noexcept { return below_.count(); }
  // A histogram of latency minus the centre. Latencies below the centre count as 0.
  Histogram excess() const noexcept {
    Histogram all = above_;
    all.add({}, below_.count());
    return all;
  }

 private:
  Duration centre_{};
  Duration least_ = Duration::max();
  Duration most_{};
  std::uint64_t count_ = 0;
  double seconds_ = 0;
  Histogram below_;
  Histogram above_;
};

}  // namespace linksmith::inline traffic
