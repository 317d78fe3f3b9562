// Summarises a finished lab into one outcome per pair. This runs on the host that ran the lab.
#pragma once

#include "tools/matrix/scoreboard.h"
#include "tools/matrix/wire_watch.h"

namespace linksmith::matrix {

// Also adds the programs' starts, exits and records to `log`. Machine time plus `to_log_time` gives log time.
void digest_flows(const Order& order, const Scoreboard& board, WireWatch& wire, LogSorter& log,
                  Duration to_log_time, LabOutcome& outcome);

}  // namespace linksmith::matrix
