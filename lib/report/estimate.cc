#include "report/estimate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "probe/statistics.h"

namespace linksmith {

Estimate::Estimate(std::span<const double> values) : count(values.size()) {
  if (values.empty()) return;
  mean = values[0];
  has_negative = std::ranges::min(values) < 0;
  // Rounding must not give equal values a spread.
  if (std::ranges::count(values, mean) == std::ssize(values)) return;
  mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  deviation = std::sqrt(squares / static_cast<double>(count - 1));
}

std::optional<double> Estimate::confidence() const {
  if (count < 2) return std::nullopt;
  return student_bound(0.05, static_cast<double>(count - 1)) * deviation /
         std::sqrt(static_cast<double>(count));
}

double Estimate::lower_bound() const {
  const double bound = mean - confidence().value_or(0);
  return has_negative ? bound : std::max(bound, 0.0);
}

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
  return student_bound(alpha, freedom) * std::sqrt(spread);
}

}  // namespace linksmith
