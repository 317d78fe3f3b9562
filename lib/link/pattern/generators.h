// Pattern generators. Each throws InputError for a request that does not fit the pattern's length.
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

// Hits the positions at which the loss model drops a packet.
Pattern pattern_drawn(PatternHeader header, const LossModel& model, std::uint64_t seed);

struct PlacedValue {
  Range range;
  std::uint64_t value;
  bool bounded = false;  // a level that ends with its range, instead of holding until the next
};

// The values may come in any order.
Pattern pattern_of_values(PatternHeader header, std::vector<PlacedValue> values);

// Has `value` at each position that `hits` hits, and the link's own setting elsewhere.
Pattern pattern_with_value(PatternHeader header, const Pattern& hits, std::uint64_t value);

// Concatenates the patterns. The result has the last one's `end`. `parts` must not be empty.
Pattern pattern_in_sequence(std::span<const std::shared_ptr<const Pattern>> parts,
                            std::uint64_t most_hits = most_pattern_hits);

// The number of hits that is `share` of `length`. Throws unless that is a whole number.
std::uint64_t exact_hits(Probability share, std::uint64_t length);

}  // namespace linksmith::inline pattern
