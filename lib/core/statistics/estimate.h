// What repeated measurements say of their true mean.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace linksmith::inline statistics {

struct Estimate {
  explicit Estimate(std::span<const double> values = {});

  // Half of the 95% confidence interval of the mean, by Student's t. It needs two values.
  std::optional<double> confidence() const;
  // The interval's lower end. It stays at 0 if no value is below that, as for a rate or a time.
  double lower_bound() const;

  std::size_t count = 0;
  double mean = 0;
  bool has_negative = false;
  double deviation = 0;  // of the sample; 0 for a single value
};

}  // namespace linksmith::inline statistics
