// The text of a run's live status line.
#pragma once

#include <string>

#include "report/live_stats.h"

namespace linksmith::inline report {

// One link shows each direction; more show their sum.
std::string run_status(const LiveStats& stats);

}  // namespace linksmith::inline report
