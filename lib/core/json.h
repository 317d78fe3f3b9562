// Parses untrusted JSON in time and memory that are linear in its size.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace linksmith::inline core {

using Json = nlohmann::ordered_json;

// Throws an InputError for more than `most_values` values, deep nesting, or an object with thousands of keys.
void check_json_bounds(std::string_view text, std::size_t most_values);
// Checks those bounds and then parses. For invalid JSON, the result's is_discarded() is true.
Json parse_bounded_json(std::string_view text, std::size_t most_values);

}  // namespace linksmith::inline core
