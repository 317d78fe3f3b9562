// `linksmith exec`: runs a command in a node of a running lab.
#pragma once

#include <string>
#include <vector>

#include "core/rpc/client.h"

namespace linksmith::inline control {

// Runs the user's shell if `command` is empty. Forwards signals, and returns the command's exit status, or
// `failure_status` if it could not start. This process joins the lab, and must be single-threaded.
int run_in_node(RpcClient client, const std::string& node, std::vector<std::string> command,
                int failure_status);

}  // namespace linksmith::inline control
