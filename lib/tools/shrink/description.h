// Describes a set of impairments in plain English.
#pragma once

#include "tools/shrink/impairments.h"

namespace linksmith::shrink {

// Returns text such as "forward packets 4 and 5 are lost". `some` must not be empty.
std::string described(const ImpairedRun& impaired_run, const Impairments& some);

}  // namespace linksmith::shrink
