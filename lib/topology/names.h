// The names of nodes, links and LANs.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/error.h"

namespace linksmith {

// Without outer blanks. Throws an InputError for text that cannot be a name.
std::string checked_name(std::string_view text, const Place& place);

// Such as "there is no node 'sever'; the nearest is 'server'".
std::string no_such(std::string_view what, std::string_view name, std::span<const std::string> known);

}  // namespace linksmith
