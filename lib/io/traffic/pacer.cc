#include "io/traffic/pacer.h"

#include <cmath>
#include <numeric>

#include "core/draw.h"

namespace linksmith::inline traffic {

std::vector<double> gaps_of(const TestTraffic& traffic, std::size_t side) {
  std::vector<double> gaps;
  if (traffic.pacing == Pacing::poisson) {
    const DrawStream draws(traffic.seed, {"poisson", side == 0 ? "forward" : "reverse"});
    // The length is prime, so that the cycle of gaps does not align with the cycles of sizes or flows.
    gaps.resize(262'139);
    for (std::size_t i = 0; i < gaps.size(); ++i)
      gaps[i] = -std::log(static_cast<double>((draws.at(i) >> 11U) + 1) * 0x1p-53);
  } else if (traffic.pacing == Pacing::recorded) {
    const std::vector<Time>& times = traffic.capture->times;
    for (std::size_t i = 1; i < times.size(); ++i) gaps.push_back(to_seconds(times[i] - times[i - 1]));
    gaps.push_back(1 / traffic.capture->frames_a_second().value_or(1));
  } else {
    gaps.resize(traffic.pacing == Pacing::bursts ? traffic.burst : 1);
    gaps.back() = 1;
  }
  const double mean = std::accumulate(gaps.begin(), gaps.end(), 0.0) / static_cast<double>(gaps.size());
  for (double& gap : gaps) gap /= mean;
  return gaps;
}

}  // namespace linksmith::inline traffic
