// Gives every interface an address: the one that the topology names, or else the next free one.
#pragma once

#include <cstdint>
#include <map>

#include "model/topology/layout.h"

namespace linksmith::inline topology {

// `given` is keyed by attachment index. As in Emulab, free subnets start at 10.1.1.0/24 and fd00:1:1::/64,
// and host numbers at .2. Throws an InputError with the source location.
void assign_addresses(const Topology& topology,
                      const std::multimap<std::uint32_t, const GivenAddress*>& given, Layout& layout);

}  // namespace linksmith::inline topology
