#include "model/pattern_files/csv_heading.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <span>
#include <sstream>
#include <vector>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/spelling.h"
#include "core/units.h"

namespace linksmith::inline pattern_files {
namespace {

// The first match wins, so "loss rate" is read as a loss and "round trip time" as an RTT.
constexpr auto heading_names = std::to_array<std::pair<std::string_view, Measure>>({
    {"packet loss rate", Measure::loss},
    {"packet loss", Measure::loss},
    {"loss rate", Measure::loss},
    {"loss probability", Measure::loss},
    {"loss", Measure::loss},
    {"plr", Measure::loss},
    {"round trip time", Measure::rtt},
    {"round trip delay", Measure::rtt},
    {"round trip latency", Measure::rtt},
    {"round trip", Measure::rtt},
    {"roundtrip", Measure::rtt},
    {"two way", Measure::rtt},
    {"rtt", Measure::rtt},
    {"srtt", Measure::rtt},
    {"ping", Measure::rtt},
    {"one way delay", Measure::delay},
    {"one way latency", Measure::delay},
    {"delay", Measure::delay},
    {"latency", Measure::delay},
    {"owd", Measure::delay},
    {"data rate", Measure::rate},
    {"bit rate", Measure::rate},
    {"bitrate", Measure::rate},
    {"rate", Measure::rate},
    {"bandwidth", Measure::rate},
    {"throughput", Measure::rate},
    {"capacity", Measure::rate},
    {"thrpt", Measure::rate},
    {"tput", Measure::rate},
    {"goodput", Measure::rate},
    {"bw", Measure::rate},
    {"elapsed time", Measure::time},
    {"elapsed", Measure::time},
    {"timestamp", Measure::time},
    {"time stamp", Measure::time},
    {"date time", Measure::time},
    {"datetime", Measure::time},
    {"time", Measure::time},
    {"t", Measure::time},
    {"duration", Measure::duration},
});

// A heading that contains one of these words is about another quantity, as in "delay jitter" or "frame rate".
constexpr auto other_quantities = std::to_array<std::string_view>(
    {"jitter", "var",       "variance", "variation", "std",   "stddev", "stdev",    "mdev",
     "dev",    "deviation", "error",    "err",       "frame", "sample", "sampling", "code",
     "coding", "count",     "path",     "zone",      "seq",   "id"});

// Splits at punctuation and camelCase: "dlThroughput_Mbps" has three words, but "kBps" is one.
std::vector<std::string> heading_words(std::string_view text) {
  std::string plain;
  std::size_t small_letters = 0;
  for (const char c : trimmed(text)) {
    if (c >= 'A' && c <= 'Z' && small_letters >= 2) plain += ' ';
    small_letters = c >= 'a' && c <= 'z' ? small_letters + 1 : 0;
    plain += std::string_view("#_-.()[],:").find(c) == std::string::npos ? c : ' ';
  }
  for (const char* const bracket : {"\uff08", "\uff09"}) boost::replace_all(plain, bracket, " ");
  boost::replace_all(plain, "%", " % ");
  boost::replace_all(plain, "/", " / ");
  std::istringstream stream(plain);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

std::string unit_of_words(Measure measure, std::span<const std::string> words) {
  std::string unit;
  for (const std::string& word : words) unit += word + ' ';
  for (const std::string_view filler : {"in ", "/ "}) {
    if (unit.starts_with(filler)) unit.erase(0, filler.size());
  }
  // As in rate_mbit_s.
  for (const char* const per : {" per ", " Per "}) boost::replace_all(unit, per, " / ");
  if (measure == Measure::rate && unit.ends_with(" s ") && !unit.ends_with("/ s "))
    unit.insert(unit.size() - 2, "/");
  std::erase(unit, ' ');
  return unit;
}

// `rest` are the words after the measure's name.
CsvHeading heading_with_unit(Measure measure, std::span<const std::string> rest, bool leads, bool bracketed) {
  if (rest.empty()) return {measure, "", leads};
  for (std::size_t first = 0; first < rest.size(); ++first) {
    const std::string unit = unit_of_words(measure, rest.subspan(first));
    // "0.1 ms" or "x10 bps" is a scale factor. Keep it in the unit, so that using the column is an error.
    if (rest[first].find_first_of("0123456789") == (rest[first].starts_with('x') ? 1 : 0))
      return {measure, unit, leads && first == 0};
    // In "rtt_min", "min" means minimum, not minutes.
    if (unit == "min" && measure > Measure::duration) continue;
    // "MBPS" counts as a unit here, although it is later refused as ambiguous.
    if (is_unit_of(measure, unit) || is_unit_of(measure, lowered(unit)))
      return {measure, unit, leads && first == 0};
  }
  // Text in brackets was meant as a unit. Keep it, so that using the column reports an unknown unit.
  if (leads && bracketed && rest.size() == 1) return {measure, rest.front(), true};
  return {measure, "", false};
}

}  // namespace

std::optional<CsvHeading> read_heading(std::string_view text) {
  const std::vector<std::string> words = heading_words(text);
  const auto same = [](const std::string& word, std::string_view known) { return lowered(word) == known; };
  if (std::ranges::find_first_of(words, other_quantities, same) != words.end()) return std::nullopt;
  const bool bracketed = text.find_first_of("([") != std::string::npos;
  for (const auto& [name, measure] : heading_names) {
    const auto found = std::ranges::search(words, heading_words(name), same);
    const bool leads = found.begin() == words.begin();
    if (found.empty()) continue;
    CsvHeading heading = heading_with_unit(measure, {found.end(), words.end()}, leads, bracketed);
    if (heading.exact || name != "t") return heading;
  }
  return std::nullopt;
}

ColumnChoice parse_column_choice(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals + 1 == text.size()) {
    throw InputError(fmt::format("'{}' is not KIND=COLUMN:UNIT, such as rate=2:Mbit/s; the kinds are {}",
                                 text, fmt::join(measure_names, ", ")));
  }
  const std::string_view column = text.substr(equals + 1);
  const std::size_t colon = column.rfind(':');
  ColumnChoice choice{choose<Measure>(text.substr(0, equals), measure_names),
                      trimmed(column.substr(0, colon)),
                      colon == std::string::npos ? "" : trimmed(column.substr(colon + 1))};
  if (choice.column == "0") throw InputError("columns are numbered from 1");
  if (!choice.unit.empty()) unit_size(choice.measure, choice.unit);
  return choice;
}

bool is_unit_of(Measure measure, const std::string& unit) {
  try {
    return unit_size(measure, unit) > 0;
  } catch (const InputError&) {
    return false;
  }
}

double unit_size(Measure measure, const std::string& unit) {
  const std::string word = lowered(unit);
  if (measure == Measure::loss) {
    if (word == "%" || word == "pct" || word == "percent") return 0.01;
    if (word == "fraction" || word == "ratio" || word == "01") return 1;
    throw InputError(fmt::format("'{}' is not a unit of loss; write % or fraction", unit));
  }
  if (unit.find_first_of("0123456789.") != std::string::npos ||
      (measure != Measure::rate && !is_time_unit(unit)))
    throw InputError(fmt::format("'{}' is not a unit of {}; write one such as {}", unit,
                                 name_of(measure, measure_names),
                                 measure == Measure::rate ? "Mbit/s" : "s, ms or (in UTF-8) µs"));
  if (measure == Measure::rate) return static_cast<double>(parse_rate("1" + unit).bits_per_second);
  return static_cast<double>(parse_duration("1" + unit).count());
}

}  // namespace linksmith::inline pattern_files
