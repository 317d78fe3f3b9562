// Quantities as tc reads them, which is not always as linksmith's own keys do. Each throws InputError.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline tc {

// A bare number is a percentage.
Probability tc_share(std::string_view text);
// A bare number other than 0 is refused, since versions of tc disagree on it.
Duration tc_time(std::string_view text);
// A bare number is nanoseconds.
Duration tc_slot_time(std::string_view text);
// In any case. A bare number is bit/s, and "bps" is bytes a second.
BitRate tc_rate(std::string_view text);
// k, m and g are binary.
std::uint64_t tc_size(std::string_view text);

}  // namespace linksmith::inline tc
