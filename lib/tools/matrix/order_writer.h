// From a cast and its lab to what the process that runs them is told.
#pragma once

#include "tools/matrix/cast.h"
#include "tools/matrix/order.h"

namespace linksmith::matrix {

// How many flows of a cell keep their plots, events and output even if they go well.
inline constexpr std::size_t flows_in_detail = 3;

// For a lab on `host`, which keeps what is temporary in `work`. After `attempts` that were spoiled, a crowd
// starts more slowly. Throws an InputError for commands that are too large.
Order order_of(const Plan& plan, const Episode& episode, const Cast& cast, const Topology& topology,
               const HostPlan& host, const std::string& work, unsigned attempts);

// Where a host's commands run. On another machine, the plan's own folder may be missing.
std::string directory_on(const HostPlan& host, const Plan& plan);

}  // namespace linksmith::matrix
