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

// Seconds from arrival to arrival; nothing if there are too few. It is a median over long spans, so pauses of
// the receiver do not move it. If it can, it uses only stretches in which the expected link was never idle,
// so pauses of the sender and outages do not either.
std::optional<double> arrival_spacing(std::span<const ProbeTimes> times, ExpectedPace expected);

}  // namespace linksmith
