// Lints a topology: warns of settings that are legal but probably unintended, and notes how input was read.
#pragma once

#include <string>
#include <vector>

#include "model/topology/topology.h"

namespace linksmith::inline topology {

std::vector<std::string> lint_warnings(const LinkDirection& direction);
std::vector<std::string> lint_warnings(const Topology& topology);

}  // namespace linksmith::inline topology
