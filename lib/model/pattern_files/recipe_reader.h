// Builds the pattern that a recipe describes.
#pragma once

#include <cstdint>
#include <string_view>
#include "link/pattern/recipe.h"

namespace linksmith::inline pattern_files {

// A count of positions, or for a time-driven pattern also a time. Throws InputError.
std::uint64_t parse_pattern_length(std::string_view text, Driven driven);

// Whether its hits are placed at random.
bool is_drawn(const Recipe& recipe);

// `seed` stands in if the recipe has none. Throws an InputError with the place of the key at fault, or
// `whole`.
Pattern make_pattern(const Recipe& recipe, std::uint64_t seed, const Place& whole,
                     std::uint64_t most_hits = most_pattern_hits);

}  // namespace linksmith::inline pattern_files
