#include "report/pattern_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/ranges.h"
#include "base/units.h"

namespace linksmith {
namespace {

constexpr std::size_t most_ranges_shown = 20;

template <class Names, class Value>
std::string_view name_in(const Names& names, Value value) {
  return names[static_cast<std::size_t>(value)];
}

// Calls `take` with each run of neighbouring hits within the pattern's length.
template <class Take>
void for_each_burst(const Pattern& pattern, Take take) {
  const std::uint64_t length = pattern.header().length;
  for (PatternCursor cursor(pattern); cursor.hit() <= length;) {
    Range burst{cursor.hit(), cursor.hit()};
    for (cursor.advance(); cursor.hit() == burst.last + 1 && cursor.hit() <= length; cursor.advance())
      ++burst.last;
    take(burst);
  }
}

}  // namespace

std::string pattern_as_text(const Pattern& pattern) {
  std::uint64_t bursts = 0;
  std::uint64_t longest = 0;
  std::vector<std::string> shown;
  for_each_burst(pattern, [&](Range burst) {
    longest = std::max(longest, burst.last - burst.first + 1);
    if (++bursts > most_ranges_shown) return;
    shown.push_back(burst.first == burst.last ? std::to_string(burst.first)
                                              : fmt::format("{}-{}", burst.first, burst.last));
  });
  if (bursts > most_ranges_shown) shown.emplace_back("... (--json lists all)");
  if (bursts == 0) shown.emplace_back("none");
  const PatternHeader& header = pattern.header();
  return fmt::format(
      "effect     {}\ndriven     {}\nlength     {}\nend        {}\nhits       {} ({})\nbursts     {} (the "
      "longest is {})\n"
      "positions  {}\n",
      name_in(effect_names, header.effect), name_in(driven_names, header.driven), header.length,
      name_in(pattern_end_names, header.end), pattern.hits(),
      rounded_share(static_cast<double>(pattern.hits()) / static_cast<double>(header.length)), bursts,
      longest, fmt::join(shown, ","));
}

void write_pattern_json(const Pattern& pattern, std::FILE* out) {
  const PatternHeader& header = pattern.header();
  fmt::print(
      out,
      R"({{"version": 1, "effect": "{}", "driven": "{}", "length": {}, "end": "{}", "hits": {}, "positions": [)",
      name_in(effect_names, header.effect), name_in(driven_names, header.driven), header.length,
      name_in(pattern_end_names, header.end), pattern.hits());
  const char* separator = "";
  for (PatternCursor cursor(pattern); cursor.hit() <= header.length; cursor.advance()) {
    fmt::print(out, "{}{}", std::exchange(separator, ", "), cursor.hit());
  }
  fmt::print(out, "]}}\n");
}

}  // namespace linksmith
