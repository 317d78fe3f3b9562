// Impairments in plain words.
#pragma once

#include "tools/shrink/impairments.h"

namespace linksmith::shrink {

// Such as "forward packets 4 and 5 are lost". There is at least one.
std::string described(const Dissection& dissection, const Impairments& some);

}  // namespace linksmith::shrink
