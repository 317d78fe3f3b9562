// Runs one node's programs, and enforces their limits on time, output and processes.
#pragma once

#include "tools/matrix/order.h"
#include "tools/matrix/scoreboard.h"

namespace linksmith::matrix {

// The caller must be PID 1 of the node's own PID namespace, and already inside the node. All that the
// programs start then dies with it, and they cannot signal other processes. Returns once the servers have
// stopped.
void supervise(const Order& order, const OrderedNode& node, const Scoreboard& board);

// A program's environment: the node's variables, plus LINKSMITH_NODE, LINKSMITH_FLOW and LINKSMITH_RECORDS.
Environment environment_for(const OrderedNode& node, const OrderedProgram& program);

inline std::filesystem::path output_file(const Order& order, const OrderedProgram& program) {
  return std::filesystem::path(order.folder) / (program.name + ".log");
}

}  // namespace linksmith::matrix
