// Infers the quantity and unit of a CSV column from a heading such as "Rate (Mbit/s)" or "delay_ms".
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
  std::string unit;   // empty if each cell must give its own unit
  bool exact = true;  // the heading is only the measure's name and a unit
};

// A --column option, which assigns a column to a measure: "rate=2:Mbit/s", "rtt=ping" or "loss=none".
struct ColumnChoice {
  Measure measure;
  std::string column;  // a heading, a number from 1, or "none"
  std::string unit{};
};
ColumnChoice parse_column_choice(std::string_view text);

// Returns nullopt if the heading names no measure.
std::optional<CsvHeading> read_heading(std::string_view text);

// The size of `unit` in nanoseconds, in bit/s or as a fraction. Throws InputError if it does not fit
// `measure`.
double unit_size(Measure measure, const std::string& unit);
bool is_unit_of(Measure measure, const std::string& unit);

}  // namespace linksmith::inline pattern_files
