// Holds the emulator's reading of a file against that of the second reader.
#pragma once

#include <vector>

#include "tools/verify/check.h"

namespace linksmith::verify {

// A failed check for each thing on which they differ. Where they do not, it gives the topology the second
// reader's own rates, delays and losses. A topology from flags or from a link map has no second reading.
std::vector<Check> take_second_opinion(Topology& topology);

}  // namespace linksmith::verify
