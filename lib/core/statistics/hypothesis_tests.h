// The quantiles, confidence intervals and hypothesis tests that verdicts are based on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace linksmith::inline statistics {

// `values` is not empty.
double median(std::vector<double> values);
// Interpolates linearly in a sorted, non-empty list. `share` is clamped to [0, 1].
double quantile(std::span<const double> sorted, double share);

// The two-sided critical value z of the standard normal distribution: P(|Z| > z) = `alpha`.
double normal_critical_value(double alpha);

// The same for Student's t with `freedom` degrees of freedom.
double student_critical_value(double alpha, double freedom);

struct Interval {
  double low;
  double high;
};

// The exact (Clopper-Pearson) confidence interval of a binomial probability, at confidence 1 - `alpha`.
Interval binomial_interval(std::uint64_t hits, std::uint64_t trials, double alpha);

// The sample size at which that interval excludes `chance` with a power above 99.5%, if the true probability
// is `factor` times `chance`.
double trials_to_detect(double factor, double chance, double alpha);

// The log of a likelihood ratio against the probability `chance`, for a sequential test. If `chance` is true,
// the ratio exceeds 1 / alpha with probability at most alpha, however often it is checked.
double log_evidence_against(double chance, std::uint64_t hits, std::uint64_t trials);

}  // namespace linksmith::inline statistics
