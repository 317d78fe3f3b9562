// `linksmith exec`: runs a command in a node of a running lab.
#pragma once

#include <string>
#include <vector>
#include "core/rpc/client.h"

namespace linksmith::inline control {

// Runs the user's shell if `command` is empty. Passes signals on, and returns the command's exit status, or
// `failure_status` if it could not be started. This process joins the lab, and must have one thread.
int run_in_node(RpcClient client, const std::string& node, std::vector<std::string> command,
                int failure_status);

}  // namespace linksmith::inline control
