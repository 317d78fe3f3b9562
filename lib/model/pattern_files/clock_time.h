// Times of day and dates, as loggers and spreadsheets write them in a series.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline pattern_files {

// Of a date such as 03/04/2025.
enum class DateOrder : std::uint8_t { day_first, month_first };
inline constexpr auto date_order_names = std::to_array<std::string_view>({"day-first", "month-first"});

class ClockReader {
 public:
  explicit ClockReader(DateOrder order) noexcept : order_(order) {}

  // Reads 10:00:01.5 or 00:01.5 (minutes and seconds). A time of day may have a date, AM or PM, and a zone.
  // Nothing for what may be a number; throws InputError for any other form.
  std::optional<Duration> read(const std::string& cell);

  // Whether a date has been met whose meaning depends on the order.
  bool used_order() const noexcept { return used_order_; }

 private:
  std::string without_zone_name(std::string text);

  std::string zone_name_;
  DateOrder order_;
  bool used_order_ = false;
};

bool is_date(const std::string& text);
// Whether it begins with a time, and so has no date.
bool is_time_of_day(std::string_view text);

}  // namespace linksmith::inline pattern_files
