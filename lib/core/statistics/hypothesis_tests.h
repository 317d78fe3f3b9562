// The few statistical tests that verdicts rest on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace linksmith::inline statistics {

// `values` is not empty.
double median(std::vector<double> values);
// Between its neighbours in a list that is sorted and not empty. A share outside 0 to 1 gives an extreme.
double quantile(std::span<const double> sorted, double share);

// The z for which a normal variable is further than z deviations from its mean with chance `alpha`.
double normal_bound(double alpha);

// The same for Student's t with so many degrees of freedom.
double student_bound(double alpha, double freedom);

struct Interval {
  double low;
  double high;
};

// The exact (Clopper-Pearson) interval that holds the true chance, except with chance `alpha`.
Interval chance_interval(std::uint64_t hits, std::uint64_t trials, double alpha);

// The trials after which that interval leaves out `chance` more than 995 times in 1000, if the true one is
// `factor` times as large.
double trials_to_catch(double factor, double chance, double alpha);

// The logarithm of the evidence against `chance`. If that is the true one, the evidence passes 1 / alpha with
// chance alpha at most, however often it is looked at.
double log_evidence_against(double chance, std::uint64_t hits, std::uint64_t trials);

}  // namespace linksmith::inline statistics
