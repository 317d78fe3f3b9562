#include "model/pattern_files/csv_layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>

#include "core/decimal_value.h"
#include "core/files/csv_file.h"
#include "core/spelling.h"

namespace linksmith::inline pattern_files {
namespace {

using CsvCells = std::vector<std::string>;
using Candidates = std::map<Measure, std::vector<CsvColumn>>;

constexpr std::array cell_separators{'\t', ';', ',', '|', ' '};

bool is_clock(Measure measure) { return measure <= Measure::duration; }
bool is_numeric(const std::string& cell) { return cell.find_first_of("0123456789.+-") == 0; }
bool is_exact(const CsvColumn& column) { return column.heading.exact; }

// Whether `fits` holds for at least one time or duration column and at least one value column.
bool has_clock_and_value(const Candidates& found, auto fits) {
  std::array<bool, 2> has{};
  for (const auto& [measure, columns] : found)
    has.at(is_clock(measure) ? 0 : 1) |= std::ranges::any_of(columns, fits);
  return has[0] && has[1];
}

std::optional<std::size_t> index_of(const ColumnChoice& choice, const CsvCells& header) {
  std::size_t number = 0;
  const char* const end = choice.column.data() + choice.column.size();
  if (std::from_chars(choice.column.data(), end, number).ptr == end)
    return number - 1 < header.size() ? std::optional(number - 1) : std::nullopt;
  const auto found = std::ranges::find_if(header, [&](const std::string& title) {
    const std::string name = lowered(trimmed(title.substr(title.starts_with('#') ? 1 : 0)));
    return name == lowered(choice.column) ||
           trimmed(name.substr(0, name.find_first_of("(["))) == lowered(choice.column);
  });
  if (found == header.end()) return std::nullopt;
  return static_cast<std::size_t>(found - header.begin());
}

// The columns identified by `header` and by --column. Empty if a --column choice does not exist.
Candidates candidates_in(const CsvCells& header, std::span<const ColumnChoice> choices) {
  Candidates found;
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (const std::optional<CsvHeading> heading = read_heading(header[i]))
      found[heading->measure].push_back({i, header[i], *heading});
  }
  Candidates chosen;
  for (const ColumnChoice& choice : choices) {
    std::erase_if(found,
                  [&](const auto& entry) { return effect_of(entry.first) == effect_of(choice.measure); });
    if (choice.column == "none") continue;
    const std::optional<std::size_t> index = index_of(choice, header);
    if (!index) return {};
    for (auto& [measure, columns] : found)
      std::erase_if(columns, [&](const CsvColumn& column) { return column.index == *index; });
    const std::string& title = header[*index];
    const std::optional<CsvHeading> own =
        read_heading(fmt::format("{} {}", name_of(choice.measure, measure_names), title));
    const std::string unit =
        choice.unit.empty() && own && !title.starts_with("column ") ? own->unit : choice.unit;
    chosen[choice.measure].push_back({*index, title, {choice.measure, unit}});
  }
  std::erase_if(found, [](const auto& entry) { return entry.second.empty(); });
  chosen.merge(found);
  return chosen;
}

// --column may supply a unit that is missing or unreadable in the heading, but must not contradict the
// heading.
void check_unit(const CsvColumn& column) {
  const auto& [measure, unit, exact] = column.heading;
  const double size =
      at_place({column.title}, [&] { return unit_size(column.heading.measure, column.heading.unit); });
  const std::optional<CsvHeading> own =
      read_heading(fmt::format("{} {}", name_of(measure, measure_names), column.title));
  if (!own || !is_unit_of(measure, own->unit) || unit_size(measure, own->unit) == size) return;
  throw InputError(fmt::format("'{}' is in {}, and --column says {}; leave its unit out, or mend the heading",
                               column.title, own->unit, unit));
}

// Selects one time or duration column, and at most one column for each effect.
std::vector<CsvColumn> chosen_columns(const Candidates& found, std::optional<Effect> wanted) {
  std::map<Effect, std::vector<CsvColumn>> alike;
  for (const auto& [measure, columns] : found) {
    if (wanted && !is_clock(measure) && effect_of(measure) != *wanted) continue;
    std::vector<CsvColumn>& rivals = alike[effect_of(measure)];
    // Prefer a time column to a duration, and a one-way delay to an RTT.
    if (std::ranges::any_of(rivals, is_exact)) continue;
    rivals.insert(rivals.end(), columns.begin(), columns.end());
    if (std::ranges::any_of(rivals, is_exact)) std::erase_if(rivals, std::not_fn(is_exact));
    const auto lacks_unit = [](const CsvColumn& column) {
      return !is_exact(column) && column.heading.unit.empty();
    };
    if (!std::ranges::all_of(rivals, lacks_unit)) std::erase_if(rivals, lacks_unit);
  }
  const bool has_exact_value = std::ranges::any_of(alike, [](const auto& entry) {
    return !is_clock(entry.second.front().heading.measure) && is_exact(entry.second.front());
  });
  std::vector<CsvColumn> chosen;
  for (const auto& [effect, rivals] : alike) {
    const CsvColumn& column = rivals.front();
    const Measure measure = column.heading.measure;
    // Skip an ambiguous column, rather than fail, if another value column matched exactly.
    const bool doubtful = !is_exact(column) && (rivals.size() > 1 || column.heading.unit.empty());
    if (doubtful && has_exact_value && !is_clock(measure)) continue;
    if (rivals.size() > 1) {
      throw InputError(fmt::format("both '{0}' and '{1}' give the {2}; choose one, as in --column '{2}={0}'",
                                   column.title, rivals[1].title, name_of(measure, measure_names)));
    }
    if (!column.heading.unit.empty()) check_unit(column);
    chosen.push_back(column);
  }
  std::ranges::sort(chosen, {}, [](const CsvColumn& column) { return column.heading.measure; });
  return chosen;
}

class LayoutFinder {
 public:
  LayoutFinder(std::span<const Placed<std::string>> rows, const SeriesOptions& options)
      : rows_(rows), options_(options) {}

  std::optional<CsvLayout> at_row(std::size_t row, char separator) const {
    const CsvCells cells = series_cells(rows_[row].value, separator);
    const auto anything = [](const CsvColumn&) { return true; };
    const bool is_data =
        !cells.empty() && !is_csv_comment(cells.front()) && std::ranges::any_of(cells, is_numeric);
    if (is_data) {
      CsvCells numbered;
      for (std::size_t i = 0; i < cells.size(); ++i) numbered.push_back(fmt::format("column {}", i + 1));
      const Candidates found = candidates_in(numbered, options_.columns);
      const auto has_number = [&](const CsvColumn& column) { return is_numeric(cells[column.index]); };
      // A first data row with one corrupt cell must not be mistaken for a header.
      const bool is_damaged =
          has_clock_and_value(found, anything) &&
          std::ranges::any_of(found, [&](const auto& entry) { return has_number(entry.second.front()); }) &&
          data_follows(row, separator, cells.size(), found);
      if (is_damaged || has_clock_and_value(found, has_number))
        return layout_of(found, numbered, row, separator, false);
    }
    Candidates found = candidates_in(cells, options_.columns);
    if (const auto date = date_in(cells);
        date && !found.contains(Measure::time) && !found.contains(Measure::duration))
      found[Measure::time].push_back({*date, cells[*date], {Measure::time, "", false}});
    if (!has_clock_and_value(found, anything)) return std::nullopt;
    // Prose above the header may hold the same words.
    const bool is_sure = separator != ' ' && options_.columns.empty() && has_clock_and_value(found, is_exact);
    if (!is_sure && !data_follows(row, separator, cells.size(), found)) return std::nullopt;
    return layout_of(found, cells, row, separator, true);
  }

 private:
  static std::optional<std::size_t> date_in(const CsvCells& header) {
    return index_of({Measure::time, "date"}, header);
  }

  // Whether a data row follows `row`. One row of units may come in between.
  bool data_follows(std::size_t row, char separator, std::size_t width, const Candidates& found) const {
    bool may_be_units = found.begin()->second.front().heading.unit.empty();
    for (const Placed<std::string>& next : rows_.subspan(row + 1)) {
      const CsvCells cells = series_cells(next.value, separator);
      if (cells.empty() || is_csv_comment(cells.front())) continue;
      if (cells.size() > width || (separator == ' ' && cells.size() != width)) return false;
      const auto has_digit = [&](const CsvColumn& column) {
        return column.index < cells.size() &&
               cells[column.index].find_first_of("0123456789") != std::string::npos;
      };
      if (std::ranges::any_of(found.begin()->second, has_digit) && std::ranges::any_of(cells, is_numeric))
        return true;
      const auto is_short = [](const std::string& cell) { return cell.size() <= 10; };
      const bool names_a_measure =
          std::ranges::any_of(cells, [](const std::string& cell) { return read_heading(cell).has_value(); });
      if (!std::exchange(may_be_units, false) || names_a_measure || !std::ranges::all_of(cells, is_short))
        break;
    }
    return false;
  }

  CsvLayout layout_of(const Candidates& found, const CsvCells& titles, std::size_t row, char separator,
                      bool is_header) const {
    CsvLayout layout{separator,
                     is_header ? titles : CsvCells{},
                     titles.size(),
                     row + (is_header ? 1 : 0),
                     at_place(rows_[row].place, [&] { return chosen_columns(found, options_.effect); }),
                     date_in(titles),
                     {}};
    const std::size_t clock = layout.columns.front().index;
    if (layout.date == clock) layout.date.reset();
    // In a space-separated log, the date and the time of day fall into adjacent cells.
    if (!is_header && clock > 0 && is_date(series_cells(rows_[row].value, separator)[clock - 1]))
      layout.date = clock - 1;
    for (std::size_t i = 0; i < layout.header.size() && !options_.effect; ++i) {
      if (!titles[i].empty() && i != layout.date &&
          std::ranges::count(layout.columns, i, &CsvColumn::index) == 0)
        layout.unused.push_back(titles[i]);
    }
    return layout;
  }

  std::span<const Placed<std::string>> rows_;
  const SeriesOptions& options_;
};

// Quotes the first numeric row, or the header above it, for an error message.
std::string first_cells(std::span<const Placed<std::string>> rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const char separator : cell_separators) {
      CsvCells cells = series_cells(rows[row].value, separator);
      if (cells.size() < 2 || std::ranges::count_if(cells, is_numeric) < 2) continue;
      if (row > 0 && series_cells(rows[row - 1].value, separator).size() == cells.size())
        cells = series_cells(rows[row - 1].value, separator);
      return fmt::format("its {} columns begin with '{:.300}'", cells.size(),
                         fmt::format("{}", fmt::join(cells, "', '")));
    }
  }
  return "it has no row with two numbers";
}

}  // namespace

std::vector<std::string> series_cells(const std::string& row, char separator) {
  if (separator != ' ') return csv_cells(row, separator);
  std::istringstream words(row.substr(0, row.find(" #", 1)));
  CsvCells cells;
  for (std::string word; words >> word;) {
    if (!cells.empty() && (cells.back() == "#" || word.starts_with('(') || word.starts_with('['))) {
      cells.back() += ' ' + word;
    } else {
      cells.push_back(word);
    }
  }
  return cells;
}

Effect effect_of(Measure measure) {
  // A series never contains triggers, so Effect::trigger serves as a placeholder for the time columns.
  constexpr std::array effects{Effect::trigger, Effect::trigger, Effect::rate,
                               Effect::delay,   Effect::delay,   Effect::loss_rate};
  return effects.at(static_cast<std::size_t>(measure));
}

CsvLayout find_layout(std::span<const Placed<std::string>> rows, const Place& whole,
                      const SeriesOptions& options) {
  const LayoutFinder finder(rows, options);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const char separator : cell_separators) {
      if (std::optional<CsvLayout> layout = finder.at_row(row, separator)) return std::move(*layout);
    }
  }
  std::vector<std::string> named;
  named.reserve(options.columns.size());
  for (const ColumnChoice& choice : options.columns) named.push_back(choice.column);
  throw InputError(
      whole,
      fmt::format(
          "{} a time and one of rate, delay, rtt or loss: {}. Name the columns by number or heading, "
          "with their units, as in --column time=1:s --column rate=2:Mbit/s; for a TheaterQ trace, give "
          "--format theaterq",
          options.columns.empty()
              ? "no header names"
              : fmt::format("it lacks a column that --column names ('{}'), or", fmt::join(named, "', '")),
          first_cells(rows)));
}

}  // namespace linksmith::inline pattern_files
