// Reads a CSV time series of rate, delay and loss, whose header names the columns and their units.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/csv_file.h"
#include "base/reading.h"
#include "base/spelling.h"
#include "pattern/clock_time.h"
#include "pattern/csv_heading.h"
#include "pattern/series.h"

namespace linksmith {
namespace {

struct CsvColumn {
  std::size_t index;
  std::string title;
  CsvHeading heading;
};

Effect effect_of(Measure measure) {
  return measure == Measure::rate    ? Effect::rate
         : measure == Measure::delay ? Effect::delay
                                     : Effect::loss_rate;
}

class CsvSeriesReader {
 public:
  explicit CsvSeriesReader(const std::filesystem::path& path) : file_(path), whole_{path.string()} {}

  Series read() && {
    std::optional<std::string> row;
    while (header_.empty()) {
      row = next_csv_row(file_);
      if (!row) {
        throw InputError(
            whole_,
            "no header names a time column and one of rate, delay or loss, as in 'time (s),rate (Mbit/s),"
            "delay (ms),loss (%)'; for a TheaterQ trace, give --format theaterq");
      }
      at_place(file_.place(), [&] { try_header(*row); });
    }
    while ((row = next_csv_row(file_))) {
      const std::vector<std::string> cells = csv_cells(*row, separator_);
      if (!cells.empty() && !is_csv_comment(cells.front()) && cells != header_)
        at_place(file_.place(), [&] { add_row(cells); });
    }
    finish();
    return std::move(series_);
  }

 private:
  void try_header(const std::string& row) {
    for (const char separator : {'\t', ';', ',', '|'}) {
      const std::vector<std::string> cells = csv_cells(row, separator);
      std::map<Measure, std::vector<CsvColumn>> found;
      std::vector<std::string> unused;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (const std::optional<CsvHeading> heading = read_heading(cells[i])) {
          found[heading->measure].push_back({i, cells[i], *heading});
        } else if (!cells[i].empty()) {
          unused.push_back(cells[i]);
        }
      }
      if (found.empty() || found.begin()->first > Measure::duration ||
          found.rbegin()->first <= Measure::duration)
        continue;
      if (found.contains(Measure::time) && found.contains(Measure::duration)) {
        unused.push_back(found[Measure::duration].front().title);
        found.erase(Measure::duration);
      }
      for (const auto& [measure, columns] : found) add_column(columns);
      if (!unused.empty())
        series_.notes.push_back(fmt::format("these columns are not used: '{}'", fmt::join(unused, "', '")));
      header_ = cells;
      separator_ = separator;
      return;
    }
  }

  void add_column(const std::vector<CsvColumn>& alike) {
    const CsvColumn& column = alike.front();
    const Measure measure = column.heading.measure;
    if (alike.size() > 1) {
      throw InputError(fmt::format("both '{}' and '{}' give the {}; rename or remove one", column.title,
                                   alike[1].title, name_of(measure, measure_names)));
    }
    if (!column.heading.unit.empty())
      at_place({column.title}, [&] { return unit_size(measure, column.heading.unit); });
    columns_.push_back(column);
    if (measure > Measure::duration) series_.columns.push_back({effect_of(measure)});
  }

  // A comma or a point is the decimal mark if it cannot be a mark of thousands.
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
      doubts_.try_emplace(cell[mark], Placed<std::string>{cell, file_.place()});
    }
    cell[mark] = '.';
    return cell;
  }

  long double amount_in(const std::string& cell, const CsvColumn& column) {
    const Measure measure = column.heading.measure;
    const Reading reading(with_decimal_point(cell), "12.5");
    const std::string& unit = reading.unit().empty() ? column.heading.unit : reading.unit();
    if (unit.empty() && reading.is_zero()) return 0;
    if (unit.empty()) {
      constexpr std::array examples{"(s)", "(s)", "(Mbit/s)", "(ms)", "(%)' or 'loss (fraction)"};
      reading.refuse(fmt::format("has no unit; name one in the header, as in '{} {}'",
                                 name_of(measure, measure_names),
                                 examples.at(static_cast<std::size_t>(measure))));
    }
    const auto [size, is_new] = sizes_.try_emplace({measure, unit});
    if (is_new) size->second = unit_size(measure, unit);
    // A Unix time needs more digits than a double has.
    return std::stold(reading.number()) * size->second;
  }

  // The units may have a row of their own, under the names.
  bool take_units(const std::vector<std::string>& cells) {
    const auto is_unit = [&](const CsvColumn& column) {
      return column.heading.unit.empty() && column.index < cells.size() &&
             cells[column.index].find_first_of("0123456789") == std::string::npos;
    };
    if (!std::ranges::all_of(columns_, is_unit)) return false;
    for (CsvColumn& column : columns_) {
      column.title += ' ' + cells[column.index];
      column.heading = read_heading(column.title).value_or(column.heading);
      at_place({column.title}, [&] { return unit_size(column.heading.measure, column.heading.unit); });
    }
    return true;
  }

  void add_row(const std::vector<std::string>& cells) {
    if (cells.size() > header_.size()) {
      throw InputError(
          fmt::format("the row has {} cells, but the header has {}{}", cells.size(), header_.size(),
                      separator_ == ',' ? "; a decimal comma needs semicolons between the cells" : ""));
    }
    if (series_.starts.empty() && take_units(cells)) return;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const CsvColumn& column = columns_[i];
      const std::string cell = column.index < cells.size() ? cells[column.index] : "";
      at_place({column.title}, [&] {
        if (i == 0) {
          const std::optional<Duration> clock = read_clock_time(cell);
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
    if (columns_.front().heading.measure == Measure::duration) {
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
    for (const auto& [mark, cell] : doubts_) {
      const char other = mark == ',' ? '.' : ',';
      if (!decimal_marks_[other] && (decimal_marks_[mark] || (mark == '.' && separator_ != ';'))) continue;
      throw InputError(
          cell.place,
          fmt::format("in '{}', the '{}' could mark decimals or thousands; save the numbers without "
                      "separators for thousands, or with another number of decimals",
                      cell.value, mark));
    }
    for (std::size_t i = 1; i < columns_.size(); ++i) {
      if (series_.columns[i - 1].values.back() == own_value)
        series_.notes.push_back(fmt::format("the column '{}' is empty", columns_[i].title));
    }
    if (first_time_ != Duration::zero())
      series_.notes.emplace_back("the times do not start at 0; the first row's is taken as 0");
  }

  TextFile file_;
  Place whole_;
  std::vector<std::string> header_;
  char separator_ = ',';
  std::vector<CsvColumn> columns_;  // the time or the duration first
  std::map<std::pair<Measure, std::string>, double> sizes_;
  std::map<char, bool> decimal_marks_;
  std::map<char, Placed<std::string>> doubts_;
  Duration first_time_{};
  Series series_;
};

}  // namespace

Series read_csv_series(const std::filesystem::path& path) { return CsvSeriesReader(path).read(); }

}  // namespace linksmith
