// Makes the flows' outcomes of what a lab has left, on the machine where it ran.
#pragma once

#include "tools/matrix/scoreboard.h"
#include "tools/matrix/wire_watch.h"

namespace linksmith::matrix {

// Adds the programs' starts, ends and records to `log`. A machine time plus `to_log_time` is a time of that.
void digest_flows(const Order& order, const Scoreboard& board, WireWatch& wire, LogSorter& log,
                  Duration to_log_time, LabOutcome& outcome);

}  // namespace linksmith::matrix
