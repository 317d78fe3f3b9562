// Parses the timestamps and dates that loggers and spreadsheets write in a time series.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline pattern_files {

// How to read an ambiguous date such as 03/04/2025.
enum class DateOrder : std::uint8_t { day_first, month_first };
inline constexpr auto date_order_names = std::to_array<std::string_view>({"day-first", "month-first"});

class ClockReader {
 public:
  explicit ClockReader(DateOrder order) noexcept : order_(order) {}

  // Reads 10:00:01.5 or 00:01.5 (minutes and seconds). A time of day may have a date, AM or PM, and a time
  // zone. Returns nullopt if the cell could be a plain number; throws InputError for any other form.
  std::optional<Duration> read(const std::string& cell);

  // Whether any date read so far depended on the DateOrder.
  bool used_order() const noexcept { return used_order_; }

 private:
  std::string without_zone_name(std::string text);

  std::string zone_name_;
  DateOrder order_;
  bool used_order_ = false;
};

bool is_date(const std::string& text);
// Whether `text` begins with a time of day, and so has no date.
bool is_time_of_day(std::string_view text);

}  // namespace linksmith::inline pattern_files
