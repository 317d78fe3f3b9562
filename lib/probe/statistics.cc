#include "probe/statistics.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <numbers>

namespace linksmith {

double median(std::vector<double> values) {
  const auto upper = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : (*upper + *std::max_element(values.begin(), upper)) / 2;
}

double normal_bound(double alpha) { return -boost::math::quantile(boost::math::normal(), alpha / 2); }

bool plausible(std::uint64_t hits, std::uint64_t trials, double chance, double alpha) {
  if (trials == 0) return true;
  const Interval interval = chance_interval(hits, trials, alpha);
  return interval.low <= chance && chance <= interval.high;
}

Interval chance_interval(std::uint64_t hits, std::uint64_t trials, double alpha) {
  using boost::math::binomial;
  const auto n = static_cast<double>(trials);
  const auto k = static_cast<double>(hits);
  return {binomial::find_lower_bound_on_p(n, k, alpha / 2), binomial::find_upper_bound_on_p(n, k, alpha / 2)};
}

double trials_to_catch_doubling(double chance, double alpha) {
  // The normal approximation, and a tenth more for the skew of the binomial.
  const double deviations = normal_bound(alpha) + std::numbers::sqrt2 * normal_bound(0.01);
  return std::ceil(1.1 * deviations * deviations / chance);
}

}  // namespace linksmith
