#include "core/statistics/histogram.h"

#include <cmath>

namespace linksmith::inline statistics {

Duration Histogram::top_of(std::size_t bucket) const noexcept {
  if (bucket + 1 == buckets_.size()) return max_;
  const std::size_t shift = std::max<std::size_t>(bucket / steps, 1) - 1;
  return std::min(max_, Duration(((bucket - shift * steps + 1) << shift) - 1));
}

Duration Histogram::quantile(double share) const noexcept {
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_)));
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    seen += buckets_[bucket];
    if (seen >= rank) return top_of(bucket);
  }
  return max_;
}

std::vector<std::pair<Duration, std::uint64_t>> Histogram::filled() const {
  std::vector<std::pair<Duration, std::uint64_t>> all;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    if (buckets_[bucket] != 0) all.emplace_back(top_of(bucket), buckets_[bucket]);
  }
  return all;
}

Histogram Histogram::since(const Histogram& earlier) const noexcept {
  Histogram rest = *this;
  rest.count_ -= earlier.count_;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket)
    rest.buckets_[bucket] -= earlier.buckets_[bucket];
  rest.max_ = rest.quantile(1);
  return rest;
}

}  // namespace linksmith::inline statistics
