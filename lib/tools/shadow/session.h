// Runs a shadow plan against a running network.
#pragma once

#include "tools/shadow/results.h"

namespace linksmith::shadow {

// `network` is the network's control socket, and `logs` is a folder for the output of the shadow's functions.
// The process must have no other thread, and `plan` must outlive the results. After a stop signal, returns
// partial results if the clones were running. If it throws, nothing of the shadow is left behind.
Results run_shadow(const Plan& plan, const std::filesystem::path& network, const std::filesystem::path& logs,
                   const std::function<void(const std::string&)>& tell);

}  // namespace linksmith::shadow
