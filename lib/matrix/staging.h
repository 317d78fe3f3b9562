// From a cast to a lab. Each node has a link of its own, with its condition, to one router in the middle.
#pragma once

#include "matrix/cast.h"
#include "matrix/order.h"

namespace linksmith::matrix {

// How many flows of a cell keep their plots, events and output even if they go well.
inline constexpr std::size_t flows_in_detail = 3;

// Member n's link is link n. Throws an InputError for what a lab cannot be.
Topology topology_of(const Plan& plan, const Cast& cast, std::uint64_t seed);

// For a lab on `host`, which keeps what is temporary in `work`. After `attempts` that were spoiled, a crowd
// starts more slowly.
Order order_of(const Plan& plan, const Episode& episode, const Cast& cast, const Topology& topology,
               const HostPlan& host, const std::string& work, unsigned attempts);

// The patterns, traces and distributions of its conditions.
std::vector<InputDigest> files_named_in(const Plan& plan);

// Where a host's commands run. On another machine, the plan's own folder may be missing.
std::string directory_on(const HostPlan& host, const Plan& plan);

}  // namespace linksmith::matrix
