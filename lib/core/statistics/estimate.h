// The mean, standard deviation and confidence interval of repeated measurements.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace linksmith::inline statistics {

struct Estimate {
  explicit Estimate(std::span<const double> values = {});

  // The half-width of the mean's 95% confidence interval, by Student's t. Needs at least two values.
  std::optional<double> confidence() const;
  // The interval's lower end. It is clamped to 0 if no value is negative, as for a rate or a time.
  double lower_bound() const;

  std::size_t count = 0;
  double mean = 0;
  bool has_negative = false;
  double deviation = 0;  // sample standard deviation; 0 for a single value
};

}  // namespace linksmith::inline statistics
