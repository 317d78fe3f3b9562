// For JSON that is written as it goes, without the heavy header.
#pragma once

#include <string>
#include <string_view>

namespace linksmith::inline report {

// With its quotes.
std::string json_string(std::string_view text);

}  // namespace linksmith::inline report
