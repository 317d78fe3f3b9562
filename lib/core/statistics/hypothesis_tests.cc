#include "core/statistics/hypothesis_tests.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>

namespace linksmith::inline statistics {

double median(std::vector<double> values) {
  const auto upper = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : (*upper + *std::max_element(values.begin(), upper)) / 2;
}

double quantile(std::span<const double> sorted, double share) {
  const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
}

double normal_critical_value(double alpha) {
  return -boost::math::quantile(boost::math::normal(), alpha / 2);
}

double student_critical_value(double alpha, double freedom) {
  return -boost::math::quantile(boost::math::students_t(freedom), alpha / 2);
}

Interval binomial_interval(std::uint64_t hits, std::uint64_t trials, double alpha) {
  using boost::math::binomial;
  const auto n = static_cast<double>(trials);
  const auto k = static_cast<double>(hits);
  return {binomial::find_lower_bound_on_p(n, k, alpha / 2), binomial::find_upper_bound_on_p(n, k, alpha / 2)};
}

double trials_to_detect(double factor, double chance, double alpha) {
  // The normal approximation, plus 10% for the skew of the binomial.
  const double deviations =
      (normal_critical_value(alpha) + std::sqrt(factor) * normal_critical_value(0.01)) / (factor - 1);
  return std::ceil(1.1 * deviations * deviations / chance);
}

// The alternative hypothesis is a mixture over all probabilities, with the Jeffreys prior.
double log_evidence_against(double chance, std::uint64_t hits, std::uint64_t trials) {
  const auto k = static_cast<double>(hits);
  const auto rest = static_cast<double>(trials - hits);
  const double mixture =
      std::lgamma(k + 0.5) + std::lgamma(rest + 0.5) - std::lgamma(k + rest + 1) - std::log(std::numbers::pi);
  return mixture - (k == 0 ? 0 : k * std::log(chance)) - (rest == 0 ? 0 : rest * std::log1p(-chance));
}

}  // namespace linksmith::inline statistics
