// Reads JSON that another program wrote, in time and memory that grow in step with its size.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace linksmith::inline core {

using Json = nlohmann::ordered_json;

// Throws an InputError for more than `most_values`, for deep nesting, and for an object with thousands of
// keys.
void check_json_bounds(std::string_view text, std::size_t most_values);
// After that check. Gives a discarded value for text that is not JSON.
Json parse_bounded_json(std::string_view text, std::size_t most_values);

}  // namespace linksmith::inline core
