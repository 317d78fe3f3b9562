#include "probe/latencies.h"

#include <cmath>

namespace linksmith {

Duration Latencies::quantile(double share) const {
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_)));
  if (rank == 0) return least_;
  std::uint64_t seen = 0;
  const auto below = below_.filled();
  for (auto bucket = below.rbegin(); bucket != below.rend(); ++bucket) {
    seen += bucket->second;
    // The bucket's far edge is known, and its near one bounds the latency.
    if (seen >= rank) return std::min(most_, centre_ - bucket->first + bucket->first / 32);
  }
  for (const auto& [top, count] : above_.filled()) {
    seen += count;
    if (seen >= rank) return centre_ + top;
  }
  return most_;
}

}  // namespace linksmith
