#include "core/statistics/mean_comparison.h"

#include <algorithm>
#include <cmath>

#include "core/statistics/hypothesis_tests.h"

namespace linksmith::inline statistics {
namespace {

// One side must have at least two values. If the other has only one, the known variance serves for both.
double welch_noise(const Estimate& a, const Estimate& b, double alpha) {
  const auto count_a = static_cast<double>(a.count);
  const auto count_b = static_cast<double>(b.count);
  const double spread_a = std::pow((a.count > 1 ? a : b).deviation, 2) / count_a;
  const double spread = spread_a + std::pow((b.count > 1 ? b : a).deviation, 2) / count_b;
  if (spread == 0 || !std::isfinite(spread)) return spread;
  const double share = spread_a / spread;
  const double freedom =
      a.count == 1 || b.count == 1
          ? count_a + count_b - 2
          : 1 / (share * share / (count_a - 1) + (1 - share) * (1 - share) / (count_b - 1));
  return student_critical_value(alpha, freedom) * std::sqrt(spread);
}

std::optional<double> noise_between(const Measured& a, const Measured& b, double alpha) {
  const bool a_once = a.estimate.count < 2;
  const bool b_once = b.estimate.count < 2;
  if (a_once && b_once) return a.margin && b.margin ? std::optional(*a.margin + *b.margin) : std::nullopt;
  const double margin = (a_once ? a.margin : b_once ? b.margin : std::nullopt).value_or(0);
  return std::max(margin, welch_noise(a.estimate, b.estimate, alpha));
}

}  // namespace

MeanComparison compare_means(const Measured& before, const Measured& after, double threshold, double alpha) {
  using enum MeanComparison::Outcome;
  const double step = after.estimate.mean - before.estimate.mean;
  const std::optional<double> noise = noise_between(before, after, alpha);
  if (std::abs(step) <= threshold * std::abs(before.estimate.mean)) return {same, step, noise};
  if (!noise) return {unrepeated, step, noise};
  return {std::abs(step) <= *noise ? noisy : changed, step, noise};
}

}  // namespace linksmith::inline statistics
