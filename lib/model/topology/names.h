// The names of nodes, links and LANs.
#pragma once

#include <string>
#include <string_view>

#include "core/error.h"

namespace linksmith::inline topology {

// Without outer blanks. Throws an InputError for text that cannot be a name.
std::string checked_name(std::string_view text, const Place& place);

}  // namespace linksmith::inline topology
