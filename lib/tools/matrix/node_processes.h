// Starts the processes that run a lab's programs: one supervisor, local or remote, for each node.
#pragma once

#include <filesystem>

#include "tools/matrix/lab_config.h"
#include "tools/matrix/scoreboard.h"

namespace linksmith::matrix {

// Call in a child that the lab process forks while still single-threaded. Waits for the network, whose
// control socket is `socket`, and returns when all nodes are done. Errors are reported through `board`.
int run_node_processes(const LabConfig& config, const Scoreboard& board, const std::filesystem::path& socket);

}  // namespace linksmith::matrix
