// The text of a run's live status line.
#pragma once

#include <string>

#include "report/live_stats.h"

namespace linksmith::inline report {

// Shows both directions of a single link, or the totals if there are several links.
std::string run_status(const LiveStats& stats);

}  // namespace linksmith::inline report
