// Makes a cell's topology self-contained, so that `linksmith run` and `linksmith shrink` can use it as it is.
#pragma once

#include "tools/matrix/lab_config.h"
#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// Adds the server to `topology` as a start command, and returns the command that runs the client in that lab.
// If the programs depend on something that only a matrix provides, changes nothing and returns no command.
CommandWords make_standalone(const Plan& plan, const HostPlan& host, const LabConfig& config,
                             Topology& topology);

}  // namespace linksmith::matrix
