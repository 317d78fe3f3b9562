// Converts a pattern's values to numbers, and draws a small plot of them for a terminal.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "core/ranges.h"
#include "link/pattern/cursor.h"

namespace linksmith::inline report {

struct Average {
  double sum = 0;
  double weight = 0;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void add(double amount, std::uint64_t positions) noexcept {
    sum += amount * static_cast<double>(positions);
    weight += static_cast<double>(positions);
    least = std::min(least, amount);
    most = std::max(most, amount);
  }
  double mean() const noexcept { return sum / weight; }
};

// Calls `take(range, value)` for each value, with the range of positions to which the value applies.
template <class Take>
void for_each_value_range(const Pattern& pattern, Take take) {
  for (PatternCursor cursor(pattern, PatternEnd::stop); cursor.hit() != no_position;) {
    const std::uint64_t first = cursor.hit();
    const std::uint64_t value = cursor.value();
    cursor.advance();
    take(Range{first,
               pattern.form() == Form::levels ? std::min(cursor.hit() - 1, pattern.header().length) : first},
         value);
  }
}

// Returns nullopt for the special values "own" and "unlimited".
std::optional<double> amount_of(Effect effect, std::uint64_t value);
// Formats `amount` rounded and with the effect's unit.
std::string amount_text(Effect effect, double amount);

// Each column shows the mean level or, for a pattern without levels, the fraction of positions that are hit.
// Returns "" if there is nothing to plot.
std::string pattern_plot(const Pattern& pattern);

}  // namespace linksmith::inline report
