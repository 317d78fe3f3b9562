// What a column of a CSV time series holds, from a heading such as "Rate (Mbit/s)" or "delay_ms".
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace linksmith::inline pattern_files {

enum class Measure : std::uint8_t { time, duration, rate, delay, rtt, loss };
inline constexpr auto measure_names =
    std::to_array<std::string_view>({"time", "duration", "rate", "delay", "rtt", "loss"});

struct CsvHeading {
  Measure measure;
  std::string unit;   // empty if the cells must carry their own
  bool exact = true;  // it holds nothing but the measure's name and a unit
};

// Which column holds a measure, as the user says: "rate=2:Mbit/s", "rtt=ping" or "loss=none".
struct ColumnChoice {
  Measure measure;
  std::string column;  // a heading, a number from 1, or "none"
  std::string unit{};
};
ColumnChoice parse_column_choice(std::string_view text);

// Nothing for a heading that names no measure.
std::optional<CsvHeading> read_heading(std::string_view text);

// One of `unit` in nanoseconds, bit/s or as a fraction. Throws InputError for a unit that does not fit.
double unit_size(Measure measure, const std::string& unit);
bool is_unit_of(Measure measure, const std::string& unit);

}  // namespace linksmith::inline pattern_files
