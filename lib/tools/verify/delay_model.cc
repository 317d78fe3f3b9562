#include "tools/verify/delay_model.h"

#include <algorithm>

namespace linksmith::verify {
namespace {

// The leg's delays at equally spaced quantiles, in ascending order.
std::vector<double> delays_of(const Leg& leg, double least) {
  constexpr std::size_t steps = 512;
  const double delay = to_seconds(leg.shaping().delay);
  if (leg.jitter() == 0) return {delay};
  std::vector<double> offsets{-1, 1};
  if (const auto& distribution = leg.shaping().distribution) {
    offsets.assign(distribution->table.begin(), distribution->table.end());
    std::ranges::sort(offsets);
    for (double& offset : offsets) offset /= Distribution::scale;
  }
  std::vector<double> delays;
  for (std::size_t step = 0; step <= steps; ++step)
    delays.push_back(
        std::max(delay + leg.jitter() * quantile(offsets, static_cast<double>(step) / steps), least));
  return delays;
}

}  // namespace

DelayModel::DelayModel(std::span<Leg* const> legs) {
  for (const Leg* const leg : legs) {
    const Shaping& shaping = leg->shaping();
    // Negative jitter on an up leg can reduce the down leg's delay.
    const Duration onward = leg != legs.back() ? legs.back()->shaping().delay : Duration::zero();
    const std::vector<double> own = delays_of(*leg, -to_seconds(onward));
    const std::size_t stride = own.size() > 1 && sorted.size() > 1 ? 8 : 1;
    std::vector<double> sums;
    for (std::size_t i = 0; i < sorted.size(); i += stride) {
      for (std::size_t j = 0; j < own.size(); j += stride) sums.push_back(sorted[i] + own[j]);
    }
    std::ranges::sort(sums);
    sorted = std::move(sums);
    delay += to_seconds(shaping.delay);
    if (leg->jitter() == 0) continue;
    even = jitter == 0 && !shaping.distribution && shaping.jitter <= shaping.delay + onward;
    drifts = drifts || shaping.jitter_drifts();
    jitter += leg->jitter();
    reorders = reorders && shaping.jitter_reorders;
    const double correlation = shaping.jitter_correlation.fraction;
    independence = std::min(independence, std::max((1 - correlation) / (1 + correlation), 1e-9));
  }
}

}  // namespace linksmith::verify
