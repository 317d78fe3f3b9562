// Measurements over time, and the time-driven patterns that follow them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/quantities.h"
#include "pattern/pattern.h"

namespace linksmith {

struct Series {
  struct Column {
    Effect effect;
    std::vector<std::uint64_t> values{};  // one for each row
  };

  std::vector<Duration> starts;  // of the rows; the first is 0
  Duration end{};
  std::vector<Column> columns;
  std::vector<std::string> notes;  // what the user should know about the reading
};

// Both throw an InputError that begins with the place.
Series read_csv_series(const std::filesystem::path& path);
Series read_theaterq_series(const std::filesystem::path& path);

// The nearest valid value to `amount` of the effect's unit. Throws InputError if it is out of range.
std::uint64_t nearest_value(Effect effect, double amount, Series& series);

// A pattern for each column. A millisecond takes the row that is in force at its middle.
std::vector<Pattern> patterns_of(Series& series, PatternEnd end, std::optional<std::uint64_t> length);

}  // namespace linksmith
