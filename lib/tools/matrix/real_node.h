// Supervises a node that is a real host. The node's programs run on that host under an agent, in a network
// namespace whose only route is a tunnel to the lab.
#pragma once

#include "tools/matrix/lab_config.h"
#include "tools/matrix/scoreboard.h"

namespace linksmith::matrix {

// Call from a process outside the lab. `enter_near_end` moves a child process into the lab's tunnel endpoint.
void supervise_remote(const LabConfig& config, const NodeConfig& node, const Scoreboard& board,
                      const std::function<void()>& enter_near_end);

}  // namespace linksmith::matrix
