// What a column of a CSV time series holds, from a heading such as "Rate (Mbit/s)" or "delay_ms".
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace linksmith {

enum class Measure : std::uint8_t { time, duration, rate, delay, loss };
inline constexpr auto measure_names =
    std::to_array<std::string_view>({"time", "duration", "rate", "delay", "loss"});

struct CsvHeading {
  Measure measure;
  std::string unit;  // empty if the cells must carry their own
};

// Nothing for a heading that names no measure.
std::optional<CsvHeading> read_heading(std::string_view text);

// One of `unit` in nanoseconds, bit/s or as a fraction. Throws InputError for a unit that does not fit.
double unit_size(Measure measure, const std::string& unit);

}  // namespace linksmith
