// Measurements over time, and the time-driven patterns that follow them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/quantities.h"
#include "link/pattern/pattern.h"
#include "model/pattern_files/clock_time.h"
#include "model/pattern_files/csv_heading.h"

namespace linksmith::inline pattern_files {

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

// What a rate of 0 means in a TheaterQ trace: no limit until March 2026, and a standstill since.
enum class ZeroRate : std::uint8_t { stops, unlimited };
inline constexpr auto zero_rate_names = std::to_array<std::string_view>({"stops", "unlimited"});

// What the user says about a file, where the file does not.
struct SeriesOptions {
  std::optional<Effect> effect{};  // the only one to read
  std::vector<ColumnChoice> columns{};
  std::optional<DateOrder> dates{};
  std::optional<ZeroRate> zero_rate{};
};

// Both throw an InputError that begins with the place.
Series read_csv_series(const std::filesystem::path& path, const SeriesOptions& options);
Series read_theaterq_series(const std::filesystem::path& path, const SeriesOptions& options);

// The nearest valid value to `amount` of the effect's unit. Throws InputError if it is out of range.
std::uint64_t nearest_value(Effect effect, double amount, Series& series);

// A pattern for each column. A millisecond takes the row that is in force at its middle.
std::vector<Pattern> patterns_of(Series& series, PatternEnd end, std::optional<std::uint64_t> length);

}  // namespace linksmith::inline pattern_files
