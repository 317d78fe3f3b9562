// The ways to place hits in a pattern. Each throws InputError for a request that does not fit the length.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/quantities.h"
#include "core/ranges.h"
#include "link/pattern/loss_model.h"
#include "link/pattern/pattern.h"

namespace linksmith::inline pattern {

// The ranges may overlap and come in any order.
Pattern pattern_at(PatternHeader header, std::vector<Range> ranges);

// Hits `period`, 2 x `period`, and so on.
Pattern pattern_every(PatternHeader header, std::uint64_t period);

// Exactly `hits` positions, each set of that size being equally likely.
Pattern pattern_exactly(PatternHeader header, std::uint64_t hits, std::uint64_t seed);

// The positions that the model loses.
Pattern pattern_drawn(PatternHeader header, const LossModel& model, std::uint64_t seed);

struct PlacedValue {
  Range range;
  std::uint64_t value;
  bool bounded = false;  // a level that ends with its range, instead of holding until the next
};

// The values may come in any order.
Pattern pattern_of_values(PatternHeader header, std::vector<PlacedValue> values);

// `value` wherever `hits` has one, and the link's own elsewhere.
Pattern pattern_with_value(PatternHeader header, const Pattern& hits, std::uint64_t value);

// One after the other, with the last one's `end`. There is at least one.
Pattern pattern_in_sequence(std::span<const std::shared_ptr<const Pattern>> parts,
                            std::uint64_t most_hits = most_pattern_hits);

// The hits that `share` of `length` positions comes to. Throws unless that is a whole number.
std::uint64_t exact_hits(Probability share, std::uint64_t length);

}  // namespace linksmith::inline pattern
