#include "report/csv.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <vector>

#include "report/json.h"

namespace linksmith::inline report {
namespace {

std::string csv_cell(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  std::string text = value;
  // A spreadsheet runs a cell that starts with one of =+-@ as a formula, even if the cell is quoted.
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string::npos &&
      !Json::parse(text, nullptr, false).is_number())
    text.insert(0, "'");
  // A spreadsheet that splits on ';' or tab would start a new cell there, so escape formulas after those too.
  for (const std::string sign : {"=", "+", "-", "@"}) {
    for (const char* const separator : {";", "\t"})
      boost::replace_all(text, separator + sign, separator + ('\'' + sign));
  }
  if (text.find_first_of(",;\"\r\n\t") == std::string::npos) return text;
  return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

}  // namespace

void add_csv_row(std::string& csv, const Json& row) {
  std::vector<std::string> headings;
  std::vector<std::string> cells;
  for (const auto& [key, value] : row.items()) {
    if (csv.empty()) headings.push_back(key);
    cells.push_back(csv_cell(value));
  }
  if (csv.empty()) csv = fmt::format("{}\r\n", fmt::join(headings, ","));
  csv += fmt::format("{}\r\n", fmt::join(cells, ","));
}

}  // namespace linksmith::inline report
