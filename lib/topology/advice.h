// Settings that are legal but probably not what was meant, and notes on how the user's words were read.
#pragma once

#include <string>
#include <vector>

#include "topology/topology.h"

namespace linksmith {

std::vector<std::string> advice_on(const LinkDirection& direction);
std::vector<std::string> advice_on(const Topology& topology);

}  // namespace linksmith
