// Builds the pattern that a recipe describes.
#pragma once

#include <cstdint>
#include <string_view>

#include "link/pattern/recipe.h"

namespace linksmith::inline pattern_files {

// Parses a number of positions or, for a time-driven pattern, also a duration. Throws InputError.
std::uint64_t parse_pattern_length(std::string_view text, Driven driven);

// Whether the recipe places its hits at random.
bool is_drawn(const Recipe& recipe);

// `seed` is used if the recipe has none. Throws an InputError located at the offending key, or else at
// `whole`.
Pattern make_pattern(const Recipe& recipe, std::uint64_t seed, const Place& whole,
                     std::uint64_t most_hits = most_pattern_hits);

}  // namespace linksmith::inline pattern_files
