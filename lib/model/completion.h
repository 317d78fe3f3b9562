// The final validation and normalisation of a topology, shared by all input formats.
#pragma once

#include "model/topology/topology.h"

namespace linksmith::inline model {

// Sorts links before LANs and events by time, resolves the names in filters to addresses, and applies the
// seed. Throws an InputError, with the source location, for a duplicate or unknown name, port or address.
void complete(Topology& topology);
// The part of those checks that is about names, ports and VLANs.
void check_wiring(const Topology& topology);

}  // namespace linksmith::inline model
