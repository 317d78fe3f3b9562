#include "pattern/csv_heading.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "base/reading.h"
#include "base/spelling.h"
#include "base/units.h"

namespace linksmith {
namespace {

// Longer names first, since they match the start of a heading.
constexpr auto heading_names = std::to_array<std::pair<std::string_view, Measure>>({
    {"packet loss rate", Measure::loss},
    {"packet loss", Measure::loss},
    {"loss rate", Measure::loss},
    {"loss probability", Measure::loss},
    {"loss", Measure::loss},
    {"plr", Measure::loss},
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
    {"bw", Measure::rate},
    {"elapsed time", Measure::time},
    {"elapsed", Measure::time},
    {"timestamp", Measure::time},
    {"time", Measure::time},
    {"t", Measure::time},
    {"duration", Measure::duration},
});

}  // namespace

std::optional<CsvHeading> read_heading(std::string_view text) {
  std::string plain = trimmed(text);
  std::ranges::replace_if(
      plain, [](char c) { return std::string_view("#_-()[],:").find(c) != std::string::npos; }, ' ');
  boost::replace_all(plain, "%", " % ");
  boost::replace_all(plain, "/", " / ");
  std::istringstream words(plain);
  std::string spaced;
  for (std::string word; words >> word;) spaced += word + ' ';
  for (const auto& [name, measure] : heading_names) {
    if (!lowered(spaced).starts_with(std::string(name) + ' ')) continue;
    std::string unit = spaced.substr(name.size() + 1);
    for (const std::string_view filler : {"in ", "/ "}) {
      if (unit.starts_with(filler)) unit.erase(0, filler.size());
    }
    // As in rate_mbit_s.
    boost::replace_all(unit, " per ", " / ");
    if (measure == Measure::rate && unit.ends_with(" s ") && !unit.ends_with("/ s "))
      unit.insert(unit.size() - 2, "/");
    std::erase(unit, ' ');
    return CsvHeading{measure, unit};
  }
  return std::nullopt;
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

}  // namespace linksmith
