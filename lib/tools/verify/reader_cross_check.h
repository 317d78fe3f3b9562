// Compares the emulator's reading of a topology file with that of the second reader (linkmap/).
#pragma once

#include <vector>

#include "tools/verify/check.h"

namespace linksmith::verify {

// Returns a failed check for each difference. Where the readers agree, the second reader's rates, delays and
// losses are written into the topology. A topology from flags or from a link map is not cross-checked.
std::vector<Check> cross_check_readers(Topology& topology);

}  // namespace linksmith::verify
