// A pattern's values as amounts, and a small plot of them for a terminal.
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

// Calls `take` with each value and the positions that it holds for.
template <class Take>
void for_each_stretch(const Pattern& pattern, Take take) {
  for (PatternCursor cursor(pattern, PatternEnd::stop); cursor.hit() != no_position;) {
    const std::uint64_t first = cursor.hit();
    const std::uint64_t value = cursor.value();
    cursor.advance();
    take(Range{first,
               pattern.form() == Form::levels ? std::min(cursor.hit() - 1, pattern.header().length) : first},
         value);
  }
}

// Nothing for "own" and "unlimited".
std::optional<double> amount_of(Effect effect, std::uint64_t value);
// Rounded, with its unit.
std::string amount_text(Effect effect, double amount);

// The mean level in each column, or else the share of its positions that are hit. Empty if there is nothing
// to plot.
std::string pattern_plot(const Pattern& pattern);

}  // namespace linksmith::inline report
