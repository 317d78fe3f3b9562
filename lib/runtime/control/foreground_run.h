// `linksmith run`: keeps a network running until its time is up, its command ends or it is told to stop.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/control/running_network.h"

namespace linksmith::inline control {

struct ForegroundPlan {
  std::optional<Duration> duration;
  std::vector<std::string> command;  // may be empty
  int command_output;                // the descriptor for its standard output
};

struct FinishedRun {
  Topology topology;  // as it started
  RunResult result;
  std::optional<int> command_status;
};

// Prints progress and warnings on stderr. The process must be single-threaded.
FinishedRun run_network(Topology topology, const NetworkOptions& options, const ForegroundPlan& plan);

}  // namespace linksmith::inline control
