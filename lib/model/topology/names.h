// Validates the names of nodes, links and LANs.
#pragma once

#include <string>
#include <string_view>

#include "core/error.h"

namespace linksmith::inline topology {

// Returns `text` trimmed of white space. Throws an InputError if it is not a valid name.
std::string checked_name(std::string_view text, const Place& place);

}  // namespace linksmith::inline topology
