#include "link/pattern/distribution.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <limits>
#include <numbers>

namespace linksmith::inline pattern {
namespace {

// The distributions are netem's. A 16-bit entry cannot hold more than four times the jitter.
double clipped(double value) { return std::clamp(value, -4.0, 32767.0 / Distribution::scale); }
double normal_quantile(double share) {
  return clipped(std::numbers::sqrt2 * boost::math::erf_inv(2 * share - 1));
}
// A Pareto distribution of shape 3, minus its mean, times 4/3.
double pareto_quantile(double share) { return clipped((1 / std::cbrt(1 - share) - 1.5) * 4 / 3); }
double paretonormal_quantile(double share) {
  return (normal_quantile(share) + 3 * pareto_quantile(share)) / 4;
}

template <double (*Quantile)(double)>
std::shared_ptr<const Distribution> tabulated(std::string_view name) {
  static const auto made = [name] {
    Distribution distribution{std::string(name), std::nullopt, {}};
    for (std::size_t i = 0; i < Distribution::most_entries; ++i) {
      const double value = Quantile((static_cast<double>(i) + 0.5) / Distribution::most_entries);
      distribution.table.push_back(static_cast<std::int16_t>(std::lround(value * Distribution::scale)));
    }
    distribution.drift = DriftProfile::of(distribution.table);
    return std::make_shared<const Distribution>(std::move(distribution));
  }();
  return made;
}

}  // namespace

Duration Distribution::reach(Duration jitter) const noexcept {
  return jitter * std::max<std::int16_t>(std::ranges::max(table), 0) / scale;
}

std::shared_ptr<const Distribution> computed_distribution(std::string_view name) {
  if (name == "normal") return tabulated<normal_quantile>(name);
  if (name == "pareto") return tabulated<pareto_quantile>(name);
  return name == "paretonormal" ? tabulated<paretonormal_quantile>(name) : nullptr;
}

}  // namespace linksmith::inline pattern
