// Reads a CSV time series of rate, delay and loss, whose header names the columns and their units.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/decimal_value.h"
#include "core/files/csv_file.h"
#include "core/files/file_type.h"
#include "core/spelling.h"
#include "model/pattern_files/csv_layout.h"
#include "model/pattern_files/series.h"

namespace linksmith::inline pattern_files {
namespace {

// Infers a Unix timestamp's unit from its magnitude, assuming a year from 2001 to 2096. Otherwise returns "".
std::string unix_time_unit(long double number) {
  for (const char* const unit : {"s", "ms", "us", "ns"}) {
    if (number >= 1e9L && number < 4e9L) return unit;
    number /= 1000;
  }
  return {};
}

class CsvSeriesReader {
 public:
  CsvSeriesReader(TextFile file, Place whole, DateOrder dates)
      : file_(std::move(file)), whole_(std::move(whole)), clock_(dates) {}

  Series read(const SeriesOptions& options) {
    constexpr std::size_t most_rows_above_header = 2000;
    std::vector<Placed<std::string>> first_rows;
    std::optional<std::string> row;
    while (first_rows.size() < most_rows_above_header && (row = next_csv_row(file_)))
      first_rows.push_back({*row, file_.place()});
    layout_ = find_layout(first_rows, whole_, options);
    for (const CsvColumn& column : std::span(layout_.columns).subspan(1)) {
      series_.columns.push_back({effect_of(column.heading.measure)});
      if (!column.heading.exact)
        series_.notes.push_back(
            fmt::format("'{0}' is taken for the {1}; if it is not, give --column {1}=none", column.title,
                        name_of(column.heading.measure, measure_names)));
      if (column.heading.measure == Measure::rtt)
        series_.notes.push_back(
            fmt::format("'{}' is a round trip, so the delay each way is half of it", column.title));
    }
    if (!layout_.unused.empty())
      series_.notes.push_back(
          fmt::format("these columns are not used: '{}'", fmt::join(layout_.unused, "', '")));
    for (const auto& [text, place] : std::span(first_rows).subspan(layout_.first_row)) take(text, place);
    while ((row = next_csv_row(file_))) take(*row, file_.place());
    finish();
    return std::move(series_);
  }

  bool met_date_order() const noexcept { return clock_.used_order(); }

 private:
  void take(const std::string& row, const Place& place) {
    const std::vector<std::string> cells = series_cells(row, layout_.separator);
    place_ = place;
    if (!cells.empty() && !is_csv_comment(cells.front()) && cells != layout_.header)
      at_place(place, [&] { add_row(cells); });
  }

  // Normalises the decimal mark to '.'. Cells like "1,234", where it may separate thousands, are left for
  // finish() to check.
  std::string with_decimal_point(std::string cell) {
    const std::size_t mark = cell.find_first_of(",.");
    if (mark == std::string::npos) return cell;
    if (cell.find_first_of(",.", mark + 1) != std::string::npos)
      throw InputError(fmt::format("'{}' has separators for thousands; save the numbers without them", cell));
    const std::size_t decimals =
        std::min(cell.find_first_not_of("0123456789", mark + 1), cell.size()) - mark - 1;
    const bool like_thousands = decimals == 3 && mark >= 1 && mark <= 3 && cell.front() != '0';
    if (!like_thousands) {
      decimal_marks_[cell[mark]] = true;
    } else {
      ambiguous_cells_.try_emplace(cell[mark], Placed<std::string>{cell, place_});
    }
    cell[mark] = '.';
    return cell;
  }

  long double amount_in(const std::string& cell, const CsvColumn& column) {
    const Measure measure = column.heading.measure;
    const DecimalValue decimal(with_decimal_point(cell), "12.5");
    // A Unix time needs more digits than a double has.
    const long double number = std::stold(decimal.number());
    std::string unit = decimal.unit().empty() ? column.heading.unit : decimal.unit();
    if (unit.empty() && measure == Measure::time) unit = unix_time_unit(number);
    if (unit.empty() && decimal.is_zero()) return 0;
    if (unit.empty()) {
      constexpr std::array examples{"s", "s", "Mbit/s", "ms", "ms", "%"};
      decimal.refuse(fmt::format("has no unit; name one in the header, or as in --column {}={}:{}{}",
                                 name_of(measure, measure_names), column.index + 1,
                                 examples.at(static_cast<std::size_t>(measure)),
                                 measure == Measure::loss ? " (or :fraction)" : ""));
    }
    const auto [size, is_new] = sizes_.try_emplace({measure, unit});
    if (is_new) size->second = unit_size(measure, unit);
    return number * size->second / (measure == Measure::rtt ? 2 : 1);
  }

  // The units may have a row of their own, under the names.
  bool take_units(const std::vector<std::string>& cells) {
    const auto has_digit = [&](const CsvColumn& column) {
      return column.index < cells.size() &&
             cells[column.index].find_first_of("0123456789") != std::string::npos;
    };
    if (layout_.header.empty() || std::ranges::any_of(layout_.columns, has_digit)) return false;
    for (CsvColumn& column : layout_.columns) {
      if (column.index >= cells.size() || cells[column.index].empty() || !column.heading.unit.empty())
        continue;
      column.title += ' ' + cells[column.index];
      const std::string title =
          fmt::format("{} ({})", name_of(column.heading.measure, measure_names), cells[column.index]);
      column.heading = read_heading(title).value_or(column.heading);
      at_place({column.title}, [&] { return unit_size(column.heading.measure, column.heading.unit); });
    }
    return true;
  }

  void add_row(const std::vector<std::string>& cells) {
    if (cells.size() > layout_.width) {
      throw InputError(fmt::format(
          "the row has {} cells, but the first has {}{}", cells.size(), layout_.width,
          layout_.separator == ',' ? "; a decimal comma needs semicolons between the cells" : ""));
    }
    if (series_.starts.empty() && take_units(cells)) return;
    for (std::size_t i = 0; i < layout_.columns.size(); ++i) {
      const CsvColumn& column = layout_.columns[i];
      const std::string cell = column.index < cells.size() ? cells[column.index] : "";
      at_place({column.title}, [&] {
        if (i == 0) {
          const std::optional<Duration> clock =
              clock_.read(layout_.date && *layout_.date < cells.size() && is_time_of_day(cell)
                              ? cells[*layout_.date] + ' ' + cell
                              : cell);
          return add_time(clock ? static_cast<long double>(clock->count()) : amount_in(cell, column));
        }
        auto& [effect, values] = series_.columns[i - 1];
        if (cell.empty()) return values.push_back(values.empty() ? own_value : values.back());
        const auto amount = static_cast<double>(amount_in(cell, column));
        values.push_back(
            nearest_value(effect, effect == Effect::loss_rate ? amount * certain_loss : amount, series_));
      });
    }
  }

  void add_time(long double nanoseconds) {
    if (nanoseconds > 4e18L || series_.end > std::chrono::years(100))
      throw InputError("the time is too large");
    // Spreadsheets leave rounding errors in the last digits.
    const Duration time = std::chrono::microseconds(std::llround(nanoseconds / 1000));
    std::vector<Duration>& starts = series_.starts;
    if (layout_.columns.front().heading.measure == Measure::duration) {
      starts.push_back(series_.end);
      series_.end += time;
      return;
    }
    if (starts.empty()) first_time_ = time;
    if (!starts.empty() && time - first_time_ < starts.back())
      throw InputError(
          "the time is before that of the row above; sort the rows by time, and past midnight give the "
          "dates");
    // The last row lasts as long as the one before it.
    const Duration start = time - first_time_;
    if (!starts.empty() && start > starts.back()) series_.end = 2 * start - starts.back();
    starts.push_back(start);
  }

  void finish() {
    if (series_.starts.empty()) throw InputError(whole_, "there are no rows under the header");
    for (const auto& [mark, cell] : ambiguous_cells_) {
      const char other = mark == ',' ? '.' : ',';
      if (!decimal_marks_[other] && (decimal_marks_[mark] || (mark == '.' && layout_.separator != ';')))
        continue;
      throw InputError(
          cell.place,
          fmt::format("in '{}', the '{}' could mark decimals or thousands; save the numbers without "
                      "separators for thousands, or with another number of decimals",
                      cell.value, mark));
    }
    for (std::size_t i = 1; i < layout_.columns.size(); ++i) {
      if (series_.columns[i - 1].values.back() == own_value)
        series_.notes.push_back(fmt::format("the column '{}' is empty", layout_.columns[i].title));
    }
    if (first_time_ != Duration::zero())
      series_.notes.emplace_back("the times do not start at 0; the first row's is taken as 0");
  }

  TextFile file_;
  Place whole_;
  Place place_;  // location of the current row
  ClockReader clock_;
  CsvLayout layout_;
  std::map<std::pair<Measure, std::string>, double> sizes_;
  std::map<char, bool> decimal_marks_;
  std::map<char, Placed<std::string>> ambiguous_cells_;
  Duration first_time_{};
  Series series_;
};

// Tries both date orders for dates such as 03/04/2025. Succeeds if only one parses or both give the same
// times.
Series read_in_either_order(const std::filesystem::path& path, const SeriesOptions& options) {
  const TextFile file(path);
  std::vector<Series> readings;
  for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first}) {
    CsvSeriesReader reader(file, {path.string()}, options.dates.value_or(order));
    const auto is_settled = [&] { return options.dates || !reader.met_date_order(); };
    try {
      readings.push_back(reader.read(options));
      if (is_settled()) break;
    } catch (const Error&) {
      if (readings.empty() && (is_settled() || order == DateOrder::month_first)) throw;
    }
  }
  if (readings.front().starts != readings.back().starts) {
    throw InputError({path.string()},
                     "its dates could have the day or the month first, and the times differ; "
                     "give --dates day-first or --dates month-first");
  }
  return std::move(readings.front());
}

}  // namespace

Series read_csv_series(const std::filesystem::path& path, const SeriesOptions& options) {
  return with_file_type_hint(path, Expected::series, [&] { return read_in_either_order(path, options); });
}

}  // namespace linksmith::inline pattern_files
