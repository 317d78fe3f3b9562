#include "report/pattern_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/ranges.h"
#include "core/spelling.h"
#include "core/units.h"
#include "link/pattern/cursor.h"
#include "report/pattern_plot.h"

namespace linksmith::inline report {
namespace {

constexpr std::size_t most_listed = 20;

std::string row(std::string_view label, const std::string& text) {
  return fmt::format("{:11}{}\n", label, text);
}

std::string listed(std::vector<std::string> shown, std::uint64_t count) {
  if (count > most_listed) shown.emplace_back("... (--json lists all)");
  return count == 0 ? "none" : fmt::format("{}", fmt::join(shown, ","));
}

std::string hit_rows(const Pattern& pattern) {
  std::uint64_t bursts = 0;
  std::uint64_t longest = 0;
  std::vector<std::string> shown;
  for (PatternCursor cursor(pattern, PatternEnd::stop); cursor.hit() != no_position;) {
    Range burst{cursor.hit(), cursor.hit()};
    for (cursor.advance(); cursor.hit() == burst.last + 1; cursor.advance()) ++burst.last;
    longest = std::max(longest, burst.last - burst.first + 1);
    if (++bursts > most_listed) continue;
    shown.push_back(burst.first == burst.last ? std::to_string(burst.first)
                                              : fmt::format("{}-{}", burst.first, burst.last));
  }
  const auto hits = static_cast<double>(pattern.hits());
  return row("hits", fmt::format("{} ({})", pattern.hits(),
                                 rounded_percent(hits / static_cast<double>(pattern.header().length)))) +
         row("bursts", fmt::format("{} (the longest is {}, the mean {:.3g})", bursts, longest,
                                   bursts == 0 ? 0 : hits / static_cast<double>(bursts))) +
         row("positions", listed(shown, bursts));
}

// The mean weights each level by the number of positions that it lasts.
std::string value_rows(const Pattern& pattern) {
  const Effect effect = pattern.header().effect;
  std::vector<std::string> shown;
  Average average;
  for_each_value_range(pattern, [&](Range range, std::uint64_t value) {
    if (shown.size() < most_listed)
      shown.push_back(fmt::format("{}={}", range.first, value_text(effect, value)));
    if (const std::optional<double> amount = amount_of(effect, value))
      average.add(*amount, range.last - range.first + 1);
  });
  std::string text = row("hits", std::to_string(pattern.hits()));
  if (average.weight > 0) {
    text += row("least", amount_text(effect, average.least)) +
            row("mean", amount_text(effect, average.mean())) + row("most", amount_text(effect, average.most));
  }
  return text + row("values", listed(shown, pattern.hits()));
}

}  // namespace

std::string pattern_as_text(const Pattern& pattern) {
  const PatternHeader& header = pattern.header();
  const std::string time = header.driven == Driven::time
                               ? fmt::format(" ({})", rounded_time(static_cast<double>(header.length) / 1000))
                               : "";
  return row("effect", std::string(name_of(header.effect, effect_names))) +
         row("driven", std::string(name_of(header.driven, driven_names))) +
         row("length", std::to_string(header.length) + time) +
         row("end", std::string(name_of(header.end, pattern_end_names))) +
         (pattern.form() == Form::hits ? hit_rows(pattern) : value_rows(pattern)) + pattern_plot(pattern);
}

void write_pattern_json(const Pattern& pattern, std::FILE* out) {
  const PatternHeader& header = pattern.header();
  const bool valued = pattern.form() != Form::hits;
  fmt::print(
      out, R"({{"version": 1, "effect": "{}", "driven": "{}", "length": {}, "end": "{}", "hits": {}, {}: [)",
      name_of(header.effect, effect_names), name_of(header.driven, driven_names), header.length,
      name_of(header.end, pattern_end_names), pattern.hits(),
      valued ? fmt::format(R"("unit": "{}", "values")", json_unit(header.effect)) : R"("positions")");
  const char* separator = "";
  for (PatternCursor cursor(pattern, PatternEnd::stop); cursor.hit() != no_position; cursor.advance()) {
    if (valued) {
      fmt::print(out, "{}[{}, {}]", std::exchange(separator, ", "), cursor.hit(),
                 value_json(header.effect, cursor.value()));
    } else {
      fmt::print(out, "{}{}", std::exchange(separator, ", "), cursor.hit());
    }
  }
  fmt::print(out, "]}}\n");
}

}  // namespace linksmith::inline report
