// The few statistical tests that verdicts rest on.
#pragma once

#include <cstdint>
#include <vector>

namespace linksmith {

// `values` is not empty.
double median(std::vector<double> values);

// The z for which a normal variable is further than z deviations from its mean with chance `alpha`.
double normal_bound(double alpha);

// Whether `hits` in `trials` is plausible for `chance`, by an exact two-sided binomial test at level `alpha`.
bool plausible(std::uint64_t hits, std::uint64_t trials, double chance, double alpha);

struct Interval {
  double low;
  double high;
};

// The exact (Clopper-Pearson) interval that holds the true chance, except with chance `alpha`.
Interval chance_interval(std::uint64_t hits, std::uint64_t trials, double alpha);

// The trials after which plausible() rejects twice `chance` more than 995 times in 1000.
double trials_to_catch_doubling(double chance, double alpha);

}  // namespace linksmith
