// The pace at which a saturating stream came out of a link, from the spacing of its arrivals. Counting frames
// would take far longer at low rates, and would need a correction for what is lost before the queue.
#pragma once

#include <optional>
#include <span>

#include "io/probe/stream.h"

namespace linksmith::verify {

// In seconds: the time that the expected link takes for a probe, and for its bucket to fill.
struct ExpectedPace {
  double per_probe;
  double bucket;
};

struct Spacing {
  double seconds;  // from arrival to arrival
  // Whether it comes only from stretches in which the expected link would never have been idle. If not, the
  // link may be slower than expected, or the sender may have paused.
  bool while_busy;
  double scatter;  // of the spans that it is the median of, as a share of it
  double window;   // the seconds of unbroken, sharp arrivals that it is as good as
};

// A median over long spans between arrivals that are not blurred, from number `first` on. Nothing if there
// are too few.
std::optional<Spacing> arrival_spacing(std::span<const ProbeTimes> times, std::size_t first,
                                       ExpectedPace expected);

// Where probes are lost after the queue, they leave gaps. This is the spacing within the spans of `lag`
// arrivals that have none, which are the shortest and agree to within `agreement`. Nothing if too few do.
std::optional<double> unbroken_spacing(std::span<const ProbeTimes> times, std::size_t lag, double agreement);

}  // namespace linksmith::verify
