// Parses quantities as NS scripts write them. Each parser throws an InputError without a source location.
#pragma once

#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline emulab {

// Prefixes are powers of 1000, and a bare number is bit/s. "*" and "~" mean unlimited.
BitRate ns_rate(std::string_view text);
// A bare number is seconds.
Duration ns_delay(std::string_view text);
// Accepts seconds, or a form such as "1h20m3s".
Duration ns_time(std::string_view text);
// Accepts a fraction from 0 to 1.
Probability ns_loss(std::string_view text);
// Converts a netmask such as "255.255.255.0" to a prefix length.
unsigned ns_netmask(std::string_view text);

}  // namespace linksmith::inline emulab
