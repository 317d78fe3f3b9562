// Finds the addresses and ports of connections that a policy would match. A pcap filter cannot be solved, so
// it is tried on the network's hosts, and on the addresses and ports that occur in the filter or the traffic.
#pragma once

#include "core/draw.h"
#include "tools/shadow/policy_checker.h"

namespace linksmith::shadow {

struct FlowTemplate {
  InterfaceId edge;
  FlowKey key;  // the source port is 0 unless the policy needs a particular one
};

// Builds a connection with just the fields that the policies' filters read.
Flow flow_for(const FlowKey& key, std::string request);

// Returns none if the policy matches nothing that can be sent, or if earlier policies without `after` match
// all of it.
std::vector<FlowTemplate> find_flow_templates(std::size_t policy, const ShadowSetup& setup,
                                              const PolicyChecker& checker, std::span<const FlowProfile> mix,
                                              const DrawStream& draws);

}  // namespace linksmith::shadow
