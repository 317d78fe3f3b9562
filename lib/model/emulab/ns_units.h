// Quantities as NS scripts write them. Each parser throws an InputError without a place.
#pragma once

#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline emulab {

// Decimal, and a bare number is bit/s. "*" and "~" are no limit.
BitRate ns_rate(std::string_view text);
// A bare number is seconds.
Duration ns_delay(std::string_view text);
// Seconds, or such as "1h20m3s".
Duration ns_time(std::string_view text);
// A fraction.
Probability ns_loss(std::string_view text);
// Such as "255.255.255.0", to the length of its prefix.
unsigned ns_netmask(std::string_view text);

}  // namespace linksmith::inline emulab
