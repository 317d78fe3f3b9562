#include "core/files/csv_file.h"

#include <algorithm>
#include <array>
#include <boost/tokenizer.hpp>

#include "core/decimal_value.h"

namespace linksmith::inline files {

std::optional<std::string> next_csv_row(TextFile& file) {
  std::optional<std::string_view> line = file.next_line();
  if (!line) return std::nullopt;
  std::string row(*line);
  if (row.starts_with('#') || std::ranges::count(row, '"') % 2 == 0) return row;
  const Place start = file.place();
  while ((line = file.next_line())) {
    row.append(" ").append(*line);
    if (std::ranges::count(*line, '"') % 2 != 0) return row;
  }
  throw InputError(start, "a quote that opens here is never closed");
}

std::vector<std::string> csv_cells(const std::string& row, char separator) {
  using Separator = boost::escaped_list_separator<char>;
  std::vector<std::string> cells;
  for (const std::string& cell :
       boost::tokenizer<Separator>(row, Separator("", std::string(1, separator), "\"")))
    cells.push_back(trimmed(cell));
  // Strip a trailing comment. The caller decides about a cell that begins with '#'.
  if (const std::size_t comment = cells.empty() ? std::string::npos : cells.back().find(" #");
      comment != std::string::npos && !row.starts_with('#'))
    cells.back() = trimmed(cells.back().substr(0, comment));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

bool is_csv_comment(std::string_view cell) {
  constexpr std::array errors{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#ERROR!"};
  return cell.starts_with('#') && std::ranges::count(errors, cell) == 0;
}

}  // namespace linksmith::inline files
