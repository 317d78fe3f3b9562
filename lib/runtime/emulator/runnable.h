// Checks whether `run` would accept a topology, as far as that depends only on the file.
#pragma once

#include "model/topology/topology.h"

namespace linksmith::inline emulator {

// Throws any InputError that `run` would throw on every machine. Ignores ports, programs and free memory.
void check_runnable(const Topology& topology);

}  // namespace linksmith::inline emulator
