// The pace at which a saturating stream came out of a link, from the spacing of its arrivals. Counting frames
// would take far longer at low rates, and would need a correction for loss.
#pragma once

#include <optional>
#include <span>

#include "probe/stream.h"

namespace linksmith {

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
};

// A median over long spans between arrivals that are not blurred. Nothing if there are too few.
std::optional<Spacing> arrival_spacing(std::span<const ProbeTimes> times, ExpectedPace expected);

}  // namespace linksmith
