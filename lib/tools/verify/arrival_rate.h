// Measures a link's rate from the inter-arrival times of a saturating stream. Counting frames would take far
// longer at low rates, and would need a correction for loss before the queue.
#pragma once

#include <optional>
#include <span>

#include "io/probe/stream.h"

namespace linksmith::verify {

// In seconds: the expected serialisation time of one probe, and the time to fill the link's token bucket.
struct ExpectedPace {
  double per_probe;
  double bucket;
};

struct Spacing {
  double seconds;  // inter-arrival time
  // Whether the estimate uses only periods in which the expected link would never have been idle. If not, the
  // link may be slower than expected, or the sender may have paused.
  bool while_busy;
  double scatter;  // p90 minus p10 of the samples, as a fraction of `seconds`
  double window;   // effective length of the measurement, in seconds of undisturbed arrivals
};

// The median inter-arrival time over long spans, from arrival number `first` on. Arrivals that a machine
// pause may have delayed (`in_pause`) are ignored. Returns nullopt if there are too few.
std::optional<Spacing> arrival_spacing(std::span<const ProbeTimes> times, std::size_t first,
                                       ExpectedPace expected);

// Loss after the queue leaves gaps between arrivals. Returns the inter-arrival time within spans of `lag`
// arrivals that have no gap: the shortest spans, which agree to within the fraction `agreement`. Returns
// nullopt if too few agree.
std::optional<double> unbroken_spacing(std::span<const ProbeTimes> times, std::size_t lag, double agreement);

}  // namespace linksmith::verify
