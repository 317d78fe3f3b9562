// Makes a cell's network one that `run` and `shrink` can take as it is.
#pragma once

#include "tools/matrix/order.h"
#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// Gives `topology` the server as a start command, and returns the command that runs the client there. It does
// neither, and returns no words, where the programs need what only a matrix gives them.
CommandWords hand_over(const Plan& plan, const HostPlan& host, const Order& order, Topology& topology);

}  // namespace linksmith::matrix
