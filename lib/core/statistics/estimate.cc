#include "core/statistics/estimate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/statistics/hypothesis_tests.h"

namespace linksmith::inline statistics {

Estimate::Estimate(std::span<const double> values) : count(values.size()) {
  if (values.empty()) return;
  mean = values[0];
  has_negative = std::ranges::min(values) < 0;
  // Rounding must not give equal values a non-zero deviation.
  if (std::ranges::count(values, mean) == std::ssize(values)) return;
  mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  deviation = std::sqrt(squares / static_cast<double>(count - 1));
}

std::optional<double> Estimate::confidence() const {
  if (count < 2) return std::nullopt;
  return student_critical_value(0.05, static_cast<double>(count - 1)) * deviation /
         std::sqrt(static_cast<double>(count));
}

double Estimate::lower_bound() const {
  const double bound = mean - confidence().value_or(0);
  return has_negative ? bound : std::max(bound, 0.0);
}

}  // namespace linksmith::inline statistics
