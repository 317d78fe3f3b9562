// Settings that are legal but probably not what was meant, and notes on how the user's words were read.
#pragma once

#include <string>
#include <vector>

#include "model/topology/topology.h"

namespace linksmith::inline topology {

std::vector<std::string> advice_on(const LinkDirection& direction);
std::vector<std::string> advice_on(const Topology& topology);

}  // namespace linksmith::inline topology
