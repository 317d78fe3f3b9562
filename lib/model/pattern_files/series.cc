#include "model/pattern_files/series.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/spelling.h"
#include "core/units.h"

namespace linksmith::inline pattern_files {
namespace {

std::uint64_t nearest_millisecond(Duration time) {
  return static_cast<std::uint64_t>((time.count() + 499'999) / 1'000'000);
}

}  // namespace

std::uint64_t nearest_value(Effect effect, double amount, Series& series) {
  auto value = static_cast<std::uint64_t>(std::llround(std::min(amount, 1e18)));
  if (const std::uint64_t least = slowest_rate.bits_per_second;
      effect == Effect::rate && value != 0 && value < least) {
    value = value < least / 2 ? 0 : least;
    const std::string note = "rates under 1kbit are rounded to that or to 0";
    if (std::ranges::count(series.notes, note) == 0) series.notes.push_back(note);
  }
  // parse_value() throws the error for a value that is out of range.
  if (!is_valid_value(effect, Driven::time, value))
    parse_value(effect, Driven::time, value_text(effect, value));
  return value;
}

std::vector<Pattern> patterns_of(Series& series, PatternEnd end, std::optional<std::uint64_t> length) {
  const std::vector<Duration>& starts = series.starts;
  const std::uint64_t total = length.value_or(std::max<std::uint64_t>(nearest_millisecond(series.end), 1));
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < starts.size() && nearest_millisecond(starts[row]) < total; ++row) {
    if (!rows.empty() && nearest_millisecond(starts[rows.back()]) == nearest_millisecond(starts[row]))
      rows.pop_back();
    rows.push_back(row);
  }
  if (const auto between =
          std::ranges::count_if(starts, [](Duration start) { return start.count() % 1'000'000 != 0; }))
    series.notes.push_back(
        fmt::format("{} rows start between two milliseconds, and are moved to the nearer", between));
  if (rows.size() < starts.size()) {
    series.notes.push_back(
        fmt::format("{} rows are left out, since they get no millisecond of their own within the length",
                    starts.size() - rows.size()));
  }
  if (!length && series.end == Duration::zero() && end == PatternEnd::stop)
    series.notes.emplace_back("a single row lasts only 1 ms; give --length, or --end hold");
  std::vector<Pattern> patterns;
  for (const Series::Column& column : series.columns) {
    PatternBuilder builder({column.effect, Driven::time, end, total});
    std::uint64_t level = own_value;
    for (const std::size_t row : rows) {
      if (column.values[row] != level)
        builder.hit(nearest_millisecond(starts[row]) + 1, level = column.values[row]);
    }
    patterns.push_back(std::move(builder).finish());
  }
  return patterns;
}

}  // namespace linksmith::inline pattern_files
