// Runs one node's programs, and holds them to their limits.
#pragma once

#include "tools/matrix/order.h"
#include "tools/matrix/scoreboard.h"

namespace linksmith::matrix {

// For the first process of a PID namespace of the node's own, which is already in the node. So whatever the
// programs start ends with it, and they can signal nothing else. Returns once the servers have been stopped.
void supervise(const Order& order, const OrderedNode& node, const Scoreboard& board);

// Its node's, and its own.
Environment environment_for(const OrderedNode& node, const OrderedProgram& program);

inline std::filesystem::path output_file(const Order& order, const OrderedProgram& program) {
  return std::filesystem::path(order.folder) / (program.name + ".log");
}

}  // namespace linksmith::matrix
