// Decides whether a figure has changed between two sets of repeated measurements. `bench compare` and a
// matrix's baseline both use it.
#pragma once

#include <cstdint>
#include <optional>

#include "core/statistics/estimate.h"

namespace linksmith::inline statistics {

struct MeanComparison {
  enum class Outcome : std::uint8_t {
    same,        // the means differ by no more than the threshold
    noisy,       // they differ by more, but chance explains that
    changed,     // they differ by more than the threshold and the noise
    unrepeated,  // they differ by more than the threshold, and nothing says how large the noise is
  };

  Outcome outcome;
  double step;                  // the later mean minus the earlier one
  std::optional<double> noise;  // the largest step that chance explains
};

// One side of a comparison. `margin` is the uncertainty that a single measurement states for itself, such as
// the width at which a search stopped. It counts only where there are no repeats.
struct Measured {
  Estimate estimate;
  std::optional<double> margin{};
};

// `threshold` is a fraction of the earlier mean. The noise comes from Welch's t-test at the level `alpha`.
MeanComparison compare_means(const Measured& before, const Measured& after, double threshold, double alpha);

}  // namespace linksmith::inline statistics
