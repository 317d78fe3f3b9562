// Stands in for the supervisor of a node that is a real host. Its programs run there, under an agent, in a
// network namespace whose only way out is a tunnel to the lab.
#pragma once

#include "tools/matrix/order.h"
#include "tools/matrix/scoreboard.h"

namespace linksmith::matrix {

// For a process that is outside the lab. `enter_near_end` moves a child of it to the lab's node.
void stand_in(const Order& order, const OrderedNode& node, const Scoreboard& board,
              const std::function<void()>& enter_near_end);

}  // namespace linksmith::matrix
