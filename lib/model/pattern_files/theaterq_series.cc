// Reads TheaterQ's rows: keep (us), latency (ns), rate (bit/s), loss (of 2^32) and limit (packets).

#include <fmt/format.h>

#include <algorithm>

#include "core/decimal_value.h"
#include "core/files/csv_file.h"
#include "core/files/file_type.h"
#include "core/units.h"
#include "model/pattern_files/series.h"

namespace linksmith::inline pattern_files {
namespace {

// Evidence in the rows of which TheaterQ version wrote the file.
struct TheaterqVersion {
  bool is_new = false;  // a row has a rate of -1, or ten fields
  bool is_old = false;  // an extended row has fewer than ten fields
  std::optional<Place> first_zero;
};

void add_theaterq_row(const std::vector<std::string>& cells, Series& series, TheaterqVersion& version) {
  // The extended form has a jitter after the latency, and duplication, a route and a queue at the end.
  const bool extended = cells.size() >= 8 && cells.size() <= 10;
  std::vector<std::uint64_t> fields;
  for (const std::string& cell : cells) {
    const bool unlimited = fields.size() == (extended ? 3 : 2) && (cell == "-1" || cell == "-1.0");
    fields.push_back(unlimited ? unlimited_rate : parse_count(cell));
    version.is_new = version.is_new || unlimited || cells.size() == 10;
  }
  if (extended) {
    version.is_old = version.is_old || cells.size() < 10;
    if (fields[2] != 0 || fields[6] != 0)
      throw InputError(
          "the row has jitter or duplicates, which cannot be imported; set them to 0, and use the link's "
          "keys");
    fields = {fields[0], fields[1], fields[3], fields[4], fields[5]};
  }
  if (fields.size() != 5) {
    throw InputError(
        fmt::format("the row has {} fields, but a TheaterQ row has 5: keep, latency, rate, loss and limit",
                    fields.size()));
  }
  if (fields[0] == 0 || fields[0] > 1'000'000'000'000 || series.end > std::chrono::years(100))
    throw InputError(fmt::format("a row cannot be kept for {} us", fields[0]));
  constexpr double all = 0xffff'ffff;
  if (static_cast<double>(fields[3]) > all + 1)
    throw InputError(fmt::format("the loss {} is more than 2^32", fields[3]));
  series.starts.push_back(series.end);
  series.end += std::chrono::microseconds(fields[0]);
  for (std::size_t i = 0; i < series.columns.size(); ++i) {
    const Effect effect = series.columns[i].effect;
    auto amount = static_cast<double>(fields[i + 1]);
    // Keep a small rate from rounding to 0, which has a special meaning.
    if (effect == Effect::rate && amount > 0)
      amount = std::max(amount, static_cast<double>(slowest_rate.bits_per_second));
    if (effect == Effect::loss_rate) amount = std::min(amount / all, 1.0) * certain_loss;
    series.columns[i].values.push_back(effect == Effect::rate && fields[i + 1] == unlimited_rate
                                           ? unlimited_rate
                                           : nearest_value(effect, amount, series));
  }
}

ZeroRate meaning_of_zero(const TheaterqVersion& version, const Place& zero) {
  if (version.is_new) return ZeroRate::stops;
  if (version.is_old) return ZeroRate::unlimited;
  throw InputError(zero,
                   "a rate of 0 stops the link in TheaterQ since March 2026, and was no limit before; give "
                   "--zero-rate stops or --zero-rate unlimited");
}

Series read_theaterq_rows(const std::filesystem::path& path, const SeriesOptions& options) {
  Series series;
  TheaterqVersion version;
  series.columns = {{Effect::delay}, {Effect::rate}, {Effect::loss_rate}, {Effect::queue}};
  const auto starts_with_digit = [](const std::string& cell) {
    return cell.find_first_of("0123456789") == 0 || cell == "-1";
  };
  TextFile file(path);
  while (const std::optional<std::string_view> text = file.next_line()) {
    const std::string line = trimmed(*text);
    const std::size_t separator = line.find_first_of(",;\t");
    std::vector<std::string> cells = csv_cells(line, separator == std::string::npos ? ',' : line[separator]);
    if (cells.empty() || is_csv_comment(cells.front())) continue;
    cells.back() = trimmed(cells.back().substr(0, cells.back().find(" #")));
    // TheaterQ skips any line that does not start with a digit. Here a row with a corrupt first field is an
    // error.
    if (starts_with_digit(cells.front()) || std::ranges::count_if(cells, starts_with_digit) >= 4)
      at_place(file.place(), [&] { add_theaterq_row(cells, series, version); });
    if (!version.first_zero && !series.starts.empty() && series.columns[1].values.back() == 0)
      version.first_zero = file.place();
  }
  if (series.starts.empty())
    throw InputError({path.string()}, "no line starts with a digit, so the trace is empty");
  if (version.first_zero && options.effect.value_or(Effect::rate) == Effect::rate &&
      (options.zero_rate ? *options.zero_rate : meaning_of_zero(version, *version.first_zero)) ==
          ZeroRate::unlimited)
    std::ranges::replace(series.columns[1].values, std::uint64_t{0}, unlimited_rate);
  std::erase_if(series.columns, [&](const Series::Column& column) {
    return options.effect && column.effect != options.effect;
  });
  return series;
}

}  // namespace

Series read_theaterq_series(const std::filesystem::path& path, const SeriesOptions& options) {
  return with_file_type_hint(path, Expected::series, [&] { return read_theaterq_rows(path, options); });
}

}  // namespace linksmith::inline pattern_files
