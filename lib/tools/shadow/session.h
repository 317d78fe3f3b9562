// Carries a plan out on a running network.
#pragma once

#include "tools/shadow/results.h"

namespace linksmith::shadow {

// `network` is its control socket, and `logs` a folder for the output of the shadow's functions. The process
// must have no other thread, and `plan` must outlive the results. After a stop signal, it gives what it has
// if the clones were running. Whatever it throws, nothing of the shadow is left.
Results run_shadow(const Plan& plan, const std::filesystem::path& network, const std::filesystem::path& logs,
                   const std::function<void(const std::string&)>& tell);

}  // namespace linksmith::shadow
