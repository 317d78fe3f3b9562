#include "io/traffic/latencies.h"

#include <cmath>

namespace linksmith::inline traffic {

Duration Latencies::quantile(double share) const {
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_)));
  if (rank == 0) return least_;
  std::uint64_t seen = 0;
  auto below = below_.filled();
  std::ranges::reverse(below);
  for (const auto& [distance, count] : below) {
    seen += count;
    // `distance` is the bucket's edge far from the centre. The upper bound is the near edge, 1/32 closer.
    if (seen >= rank) return std::min(most_, centre_ - distance + distance / 32);
  }
  for (const auto& [top, count] : above_.filled()) {
    seen += count;
    if (seen >= rank) return centre_ + top;
  }
  return most_;
}

}  // namespace linksmith::inline traffic
