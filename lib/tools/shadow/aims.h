// Finds flows that a policy would judge. A filter is a program, so it is not solved but tried: on the
// network's hosts, and on the addresses and ports that the filter and the traffic name.
#pragma once

#include "core/draw.h"
#include "tools/shadow/resolver.h"

namespace linksmith::shadow {

struct Aim {
  PlugId door;
  FlowKey key;  // with a source port only if the policy needs that one
};

// A flow as the policies' filters see it.
Flow flow_for(const FlowKey& key, std::string request);

// None if it takes nothing that could be sent, or the policies before it without a condition take all of
// that.
std::vector<Aim> find_aims(std::size_t policy, const Scene& scene, const Resolver& resolver,
                           std::span<const Sketch> mix, const DrawStream& draws);

}  // namespace linksmith::shadow
