// Reads TheaterQ's rows: keep (us), latency (ns), rate (bit/s), loss (of 2^32) and limit (packets).
#include <fmt/core.h>

#include <algorithm>

#include "base/csv_file.h"
#include "base/reading.h"
#include "base/units.h"
#include "pattern/series.h"

namespace linksmith {
namespace {

void add_theaterq_row(const std::vector<std::string>& cells, Series& series) {
  std::vector<std::uint64_t> fields;
  fields.reserve(cells.size());
  for (const std::string& cell : cells) fields.push_back(parse_count(cell));
  // The extended form has a jitter after the latency, and duplication and a route at the end.
  if (fields.size() == 8 || fields.size() == 9) {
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
    if (effect == Effect::loss_rate) amount = std::min(amount / all, 1.0) * certain_loss;
    series.columns[i].values.push_back(
        effect == Effect::rate && amount == 0 ? unlimited_rate : nearest_value(effect, amount, series));
  }
}

}  // namespace

Series read_theaterq_series(const std::filesystem::path& path) {
  Series series;
  series.columns = {{Effect::delay}, {Effect::rate}, {Effect::loss_rate}, {Effect::queue}};
  const auto starts_with_digit = [](const std::string& cell) {
    return cell.find_first_of("0123456789") == 0;
  };
  TextFile file(path);
  while (const std::optional<std::string_view> text = file.next_line()) {
    const std::string line = trimmed(*text);
    const std::size_t separator = line.find_first_of(",;\t");
    std::vector<std::string> cells = csv_cells(line, separator == std::string::npos ? ',' : line[separator]);
    if (cells.empty() || is_csv_comment(cells.front())) continue;
    cells.back() = trimmed(cells.back().substr(0, cells.back().find(" #")));
    // TheaterQ would also skip a row that is only damaged in its first field.
    if (starts_with_digit(cells.front()) || std::ranges::count_if(cells, starts_with_digit) >= 4)
      at_place(file.place(), [&] { add_theaterq_row(cells, series); });
  }
  if (series.starts.empty())
    throw InputError({path.string()}, "no line starts with a digit, so the trace is empty");
  return series;
}

}  // namespace linksmith
