// The processes that run a lab's programs: a supervisor or a stand-in for each node.
#pragma once

#include <filesystem>

#include "tools/matrix/order.h"
#include "tools/matrix/scoreboard.h"

namespace linksmith::matrix {

// For a child that the lab's process forks while it has one thread. It waits for the network, which answers
// at `socket`, and returns when all the nodes are done. What goes wrong goes to the board.
int run_node_processes(const Order& order, const Scoreboard& board, const std::filesystem::path& socket);

}  // namespace linksmith::matrix
