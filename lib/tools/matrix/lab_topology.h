// Builds a lab's topology from its roster. It is a star: each node has its own link, shaped by its condition,
// to one central router.
#pragma once

#include "tools/matrix/lab_roster.h"

namespace linksmith::matrix {

// Member n's link is link n. Throws an InputError if the topology is not valid for a lab.
Topology topology_of(const Plan& plan, const LabRoster& roster, std::uint64_t seed);

std::string real_node_address(std::size_t member);
// An address in the private subnet behind a member's NAT.
IpAddress private_address(std::size_t member, unsigned host);

// The pattern, trace and distribution files that the plan's conditions name.
std::vector<InputDigest> files_named_in(const Plan& plan);

}  // namespace linksmith::matrix
