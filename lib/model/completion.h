// What every reader does once it has read all of a file.
#pragma once

#include "model/topology/topology.h"

namespace linksmith::inline model {

// Puts links before LANs and events in order, gives filters' names their addresses, and applies the seed.
// Throws an InputError, with the place, for a name, a port or an address that is repeated or leads nowhere.
void complete(Topology& topology);

}  // namespace linksmith::inline model
