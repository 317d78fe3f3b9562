// Parses and formats lists of numbers and ranges, such as "3,7,20-25".
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace linksmith::inline core {

// Both ends are included.
struct Range {
  std::uint64_t first;
  std::uint64_t last;

  bool operator==(const Range&) const = default;
};

// Keeps the written order. Commas or spaces separate the items. Throws InputError, also for an empty list.
std::vector<Range> parse_ranges(std::string_view text);

// `positions` must be sorted. Consecutive numbers are joined into ranges.
std::string ranges_text(std::span<const std::uint64_t> positions);

}  // namespace linksmith::inline core
