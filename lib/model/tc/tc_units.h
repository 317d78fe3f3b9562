// Parses quantities by tc's rules, which differ from those of linksmith's keys. Each parser throws
// InputError.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline tc {

// A bare number is a percentage.
Probability tc_percent(std::string_view text);
// A bare number other than 0 is refused, since versions of tc disagree on it.
Duration tc_time(std::string_view text);
// A bare number is nanoseconds.
Duration tc_slot_time(std::string_view text);
// Case-insensitive. A bare number is bit/s, and "bps" means bytes per second.
BitRate tc_rate(std::string_view text);
// The prefixes k, m and g are powers of 1024.
std::uint64_t tc_size(std::string_view text);

}  // namespace linksmith::inline tc
