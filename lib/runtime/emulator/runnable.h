// Whether `run` could take a topology, as far as the file alone decides.
#pragma once

#include "model/topology/topology.h"

namespace linksmith::inline emulator {

// Throws the InputError that `run` would on any machine. It does not look for ports, programs or free memory.
void check_runnable(const Topology& topology);

}  // namespace linksmith::inline emulator
