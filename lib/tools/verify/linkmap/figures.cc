#include "tools/verify/linkmap/figures.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <stdexcept>

namespace linksmith::linkmap {
namespace {

struct Figure {
  double number = 0;
  std::string unit;  // in lower case
  bool capital_b = false;

  explicit Figure(const std::string& typed) : unit(without_whitespace(typed)) {
    const char* const start = unit.data() + (unit.starts_with('+') ? 1 : 0);
    unit = std::string(std::from_chars(start, unit.data() + unit.size(), number).ptr);
    capital_b = unit.find('B') != std::string::npos;
    for (char& letter : unit) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }

  bool is_off() const {
    return number == 0 &&
           (unit.empty() || unit == "off" || unit == "none" || unit == "default" || unit == "unlimited");
  }

  bool cut(const std::string& ending) {
    if (!unit.ends_with(ending)) return false;
    unit.resize(unit.size() - ending.size());
    return true;
  }

  double times(const std::map<std::string, double>& factors, const std::string& typed) const {
    const auto factor = factors.find(unit);
    if (factor == factors.end()) throw std::runtime_error("it does not know the unit of '" + typed + "'");
    return number * factor->second;
  }

  double multiplied(const std::string& typed) const {
    return times({{"", 1},
                  {"k", 1e3},
                  {"m", 1e6},
                  {"g", 1e9},
                  {"t", 1e12},
                  {"kilo", 1e3},
                  {"mega", 1e6},
                  {"giga", 1e9},
                  {"ki", 0x1p10},
                  {"mi", 0x1p20},
                  {"gi", 0x1p30},
                  {"ti", 0x1p40}},
                 typed);
  }
};

}  // namespace

std::string without_whitespace(const std::string& text) {
  constexpr auto blanks =
      std::to_array<std::string_view>({" ", "\t", "\r", "\n", "\u00a0", "\u2009", "\u202f"});
  std::string kept;
  for (const char letter : text) {
    kept += letter;
    for (const std::string_view blank : blanks) {
      if (kept.ends_with(blank)) kept.resize(kept.size() - blank.size());
    }
  }
  return kept;
}

double bits_per_second(const std::string& text) {
  Figure figure(text);
  if (figure.is_off()) return 0;
  if (!figure.cut("/sec") && !figure.cut("/s")) figure.cut("ps");
  const bool bits = figure.cut("bits") || figure.cut("bit");
  const bool bytes =
      !bits && (figure.cut("bytes") || figure.cut("byte") || (figure.cut("b") && figure.capital_b));
  return figure.multiplied(text) * (bytes ? 8 : 1);
}

double tc_bits_per_second(const std::string& text) {
  Figure figure(text);
  const bool bytes = !figure.cut("bit") && figure.cut("bps");
  return figure.multiplied(text) * (bytes ? 8 : 1);
}

double seconds(const std::string& text) {
  Figure figure(text);
  if (figure.is_off()) return 0;
  if (figure.cut("seconds") || figure.cut("second") || figure.cut("secs") || figure.cut("sec"))
    figure.unit += 's';
  return figure.times({{"ns", 1e-9},
                       {"nanos", 1e-9},
                       {"us", 1e-6},
                       {"\u00b5s", 1e-6},
                       {"\u03bcs", 1e-6},
                       {"micros", 1e-6},
                       {"ms", 1e-3},
                       {"millis", 1e-3},
                       {"s", 1},
                       {"min", 60},
                       {"mins", 60},
                       {"minute", 60},
                       {"minutes", 60},
                       {"h", 3600},
                       {"hour", 3600},
                       {"hours", 3600}},
                      text);
}

std::optional<double> fraction(const std::string& text) {
  const Figure figure(text);
  if (!figure.is_off() && figure.unit != "%" && figure.unit != "percent") return std::nullopt;
  return figure.number / 100;
}

}  // namespace linksmith::linkmap
