// Quotes strings for code that streams JSON by hand and avoids the heavy nlohmann header.
#pragma once

#include <string>
#include <string_view>

namespace linksmith::inline report {

// Returns `text` as an escaped JSON string, including the quotes.
std::string json_string(std::string_view text);

}  // namespace linksmith::inline report
