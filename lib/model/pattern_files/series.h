// Imports time series of measurements, and converts them to time-driven patterns.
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

  std::vector<Duration> starts;  // start time of each row; the first is 0
  Duration end{};
  std::vector<Column> columns;
  std::vector<std::string> notes;  // remarks on how the file was interpreted
};

// What a rate of 0 means in a TheaterQ trace: unlimited until March 2026, and a stopped link since then.
enum class ZeroRate : std::uint8_t { stops, unlimited };
inline constexpr auto zero_rate_names = std::to_array<std::string_view>({"stops", "unlimited"});

// Command-line options that supply what the file itself does not say.
struct SeriesOptions {
  std::optional<Effect> effect{};  // if set, read only this effect
  std::vector<ColumnChoice> columns{};
  std::optional<DateOrder> dates{};
  std::optional<ZeroRate> zero_rate{};
};

// Both throw an InputError with the source location.
Series read_csv_series(const std::filesystem::path& path, const SeriesOptions& options);
Series read_theaterq_series(const std::filesystem::path& path, const SeriesOptions& options);

// Rounds `amount`, in the effect's unit, to a valid pattern value. Throws InputError if it is out of range.
std::uint64_t nearest_value(Effect effect, double amount, Series& series);

// Returns a pattern for each column. Each millisecond takes the row that is in effect at its midpoint.
std::vector<Pattern> patterns_of(Series& series, PatternEnd end, std::optional<std::uint64_t> length);

}  // namespace linksmith::inline pattern_files
