// Summarises a finished lab into one outcome per pair. This runs on the host that ran the lab.
#pragma once

#include "tools/matrix/packet_tracker.h"
#include "tools/matrix/scoreboard.h"

namespace linksmith::matrix {

// Also adds the programs' starts, exits and records to `log`. Machine time plus `to_log_time` gives log time.
void digest_flows(const LabConfig& config, const Scoreboard& board, PacketTracker& tracker, LogSorter& log,
                  Duration to_log_time, LabOutcome& outcome);

}  // namespace linksmith::matrix
