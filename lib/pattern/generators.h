// The ways to place hits in a pattern. Each throws InputError for a request that does not fit the length.
#pragma once

#include <cstdint>
#include <vector>

#include "base/quantities.h"
#include "base/ranges.h"
#include "pattern/pattern.h"

namespace linksmith {

// The ranges may overlap and come in any order.
Pattern pattern_at(PatternHeader header, std::vector<Range> ranges);

// Hits `period`, 2 x `period`, and so on.
Pattern pattern_every(PatternHeader header, std::uint64_t period);

// Exactly `hits` positions, each set of that size being equally likely.
Pattern pattern_exactly(PatternHeader header, std::uint64_t hits, std::uint64_t seed);

// The hits that `share` of `length` positions comes to. Throws unless that is a whole number.
std::uint64_t exact_hits(Probability share, std::uint64_t length);

}  // namespace linksmith
