// From a cast to a lab. Each node has a link of its own, with its condition, to one router in the middle.
#pragma once

#include "tools/matrix/cast.h"

namespace linksmith::matrix {

// Member n's link is link n. Throws an InputError for what a lab cannot be.
Topology topology_of(const Plan& plan, const Cast& cast, std::uint64_t seed);

std::string real_node_address(std::size_t member);
// Behind a member's NAT.
IpAddress home_address(std::size_t member, unsigned host);

// The patterns, traces and distributions of its conditions.
std::vector<InputDigest> files_named_in(const Plan& plan);

}  // namespace linksmith::matrix
