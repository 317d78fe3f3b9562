#include "model/yaml_format/shaping_reader.h"

#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/units.h"
#include "model/yaml_format/filter_names.h"
#include "model/yaml_format/pattern_reader.h"

namespace linksmith::inline yaml_format {
namespace {

// Rules and patterns have 16-bit numbers, and a recording needs room to add patterns.
constexpr std::size_t most_rules = 2000;
constexpr std::size_t most_patterns = 30000;

[[noreturn]] void refuse_too_many(const YamlEntry& entry) {
  throw InputError(entry.place(), fmt::format("a direction has at most {} flow rules and {} patterns",
                                              most_rules, most_patterns));
}

bool is_off(const YamlEntry& list) {
  const std::vector<YamlEntry> items = list.items();
  return items.size() == 1 && !items[0].is_map() && !items[0].is_list() && is_none(items[0].text());
}

void check_rule(const FlowRule& rule, const YamlEntry& item) {
  if (rule.bypass && !(rule.change.keys.empty() && rule.patterns.empty()))
    item.refuse("a bypass has no effects, so it takes no other keys");
  for (const effects::Descriptor& effect : effects::all()) {
    if (effect.scope == effects::Scope::direction && rule.change.sets(effect.name))
      item.refuse(fmt::format("'{}' is for the whole direction, not for a rule", effect.name));
  }
  if (rule.has_own_queue()) return;
  for (const effects::Descriptor& effect : effects::all()) {
    const std::string_view key = effect.name;
    if (effect.scope != effects::Scope::queue ||
        (!rule.change.sets(key) && !(key == "slot" && rule.has_pattern(Effect::slot))))
      continue;
    item.refuse(fmt::format(
        "'{}' belongs to a queue, and the rule shares the link's; give it a rate of its own", key));
  }
}

}  // namespace

FlowRule ShapingReader::read_rule(const YamlEntry& item, KeyExtras& extras) {
  const std::vector<YamlEntry> entries =
      item.entries(key_names_with({"match", "name", "bypass", "patterns"}));
  KeyExtras own;
  FlowRule rule{.name = "*", .change = read_change(entries, files_, own)};
  if (own.seed || own.trace_start)
    item.refuse("a rule takes its seed and its trace's start from the direction");
  extras.notes.insert(extras.notes.end(), own.notes.begin(), own.notes.end());
  if (const YamlEntry* const match = find_entry(entries, "match")) {
    rule.match = read_filter(*match);
    rule.name = rule.match->text();
  }
  if (const YamlEntry* const name = find_entry(entries, "name")) rule.name = trimmed(name->text());
  if (rule.name.empty()) item.refuse("the rule's name is empty");
  if (const YamlEntry* const bypass = find_entry(entries, "bypass"))
    rule.bypass = read_entry(*bypass, parse_switch);
  if (const YamlEntry* const patterns = find_entry(entries, "patterns"))
    rule.patterns = read_patterns(*patterns, files_, extras);
  check_rule(rule, item);
  return rule;
}

Shaping ShapingReader::read(const std::vector<YamlEntry>& entries, Shaping shaping) {
  KeyExtras extras;
  read_change(entries, files_, extras).apply_to(shaping);
  if (const YamlEntry* const seed = find_entry(entries, "seed")) {
    if (extras.seed) seed->refuse("the netem list sets this too; keep one");
    extras.seed = read_entry(*seed, parse_count);
  }
  if (const YamlEntry* const patterns = find_entry(entries, "patterns"))
    shaping.patterns =
        is_off(*patterns) ? std::vector<PatternUse>{} : read_patterns(*patterns, files_, extras);
  if (const YamlEntry* const flows = find_entry(entries, "flows")) {
    shaping.flows.clear();
    // Checks the count before compiling any filter. The + 1 allows for a final catch-all rule.
    if (flows->items().size() > most_rules + 1) refuse_too_many(*flows);
    for (const YamlEntry& item : is_off(*flows) ? std::vector<YamlEntry>{} : flows->items()) {
      if (!shaping.flows.empty() && !shaping.flows.back().match)
        item.refuse("the rule before this one has no 'match', so it takes every packet");
      shaping.flows.push_back(read_rule(item, extras));
    }
  }
  const auto rules =
      std::ranges::count_if(shaping.flows, [](const FlowRule& rule) { return rule.match.has_value(); });
  if (static_cast<std::size_t>(rules) > most_rules || shaping.all_patterns().size() > most_patterns)
    refuse_too_many(entries.front());
  if (extras.seed) shaping.seed = extras.seed;
  shaping.trace_start = extras.trace_start.value_or(shaping.trace_start);
  shaping.notes.insert(shaping.notes.end(), extras.notes.begin(), extras.notes.end());
  return shaping;
}

}  // namespace linksmith::inline yaml_format
