// Runs one node's programs, and enforces their limits on time, output and processes.
#pragma once

#include "tools/matrix/lab_config.h"
#include "tools/matrix/scoreboard.h"

namespace linksmith::matrix {

// The caller must be PID 1 of the node's own PID namespace, and already inside the node. All that the
// programs start then dies with it, and they cannot signal other processes. Returns once the servers have
// stopped.
void supervise(const LabConfig& config, const NodeConfig& node, const Scoreboard& board);

// A program's environment: the node's variables, plus LINKSMITH_NODE, LINKSMITH_FLOW and LINKSMITH_RECORDS.
Environment environment_for(const NodeConfig& node, const ProgramConfig& program);

inline std::filesystem::path output_file(const LabConfig& config, const ProgramConfig& program) {
  return std::filesystem::path(config.folder) / (program.name + ".log");
}

}  // namespace linksmith::matrix
