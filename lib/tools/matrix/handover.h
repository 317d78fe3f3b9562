// Makes a cell's topology self-contained, so that `linksmith run` and `linksmith shrink` can use it as it is.
#pragma once

#include "tools/matrix/order.h"
#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// Adds the server to `topology` as a start command, and returns the command that runs the client in that lab.
// If the programs depend on something that only a matrix provides, changes nothing and returns no command.
CommandWords hand_over(const Plan& plan, const HostPlan& host, const Order& order, Topology& topology);

}  // namespace linksmith::matrix
