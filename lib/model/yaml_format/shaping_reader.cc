#include "model/yaml_format/shaping_reader.h"

#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/units.h"
#include "model/topology/rule_list.h"
#include "model/yaml_format/filter_names.h"
#include "model/yaml_format/pattern_reader.h"

namespace linksmith::inline yaml_format {
namespace {

bool is_off(const YamlEntry& list) {
  const std::vector<YamlEntry> items = list.items();
  return items.size() == 1 && !items[0].is_map() && !items[0].is_list() && is_none(items[0].text());
}

// Format 1 has let rules share a name, and they had none of the keys of classes.
bool is_of_first_format(const FlowRule& rule) {
  return rule.prefix == 0 && !(rule.match && rule.match->fields() != nullptr) &&
         !rule.change.sets("priority") && !rule.change.sets("weight");
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): the depth is limited
void ShapingReader::read_rules(const YamlEntry& list, const std::string& prefix, Shaping& shaping,
                               std::size_t level) {
  if (is_off(list)) return;
  if (level > most_rule_levels)
    list.refuse(fmt::format("rules nest at most {} levels deep", most_rule_levels));
  const std::vector<YamlEntry> items = list.items();
  // Checks the count before compiling any filter. Rules that take every packet do not count to the limit.
  if (items.size() > most_rules + 1 || shaping.flows.size() > 2 * most_rules)
    refuse_too_many_rules(list.place());
  for (const YamlEntry& item : items)
    read_rule(item.entries(key_names_with({"match", "name", "bypass", "patterns", "flows"})),
              item.value_place(), prefix, shaping, level);
}

void ShapingReader::read_rule(const std::vector<YamlEntry>& entries, const Place& place,
                              const std::string& prefix, Shaping& shaping, std::size_t level) {
  KeyExtras extras;
  FlowRule rule{
      .name = "*", .change = read_change(entries, files_, extras), .prefix = prefix.size(), .place = place};
  if (extras.seed || extras.trace_start)
    throw InputError(place, "a rule takes its seed and its trace's start from the direction");
  if (const YamlEntry* const match = find_entry(entries, "match")) {
    rule.match = read_match(*match);
    rule.name = rule.match->text();
  }
  const YamlEntry* const name = find_entry(entries, "name");
  const YamlEntry* const bypass = find_entry(entries, "bypass");
  const YamlEntry* const patterns = find_entry(entries, "patterns");
  const YamlEntry* const flows = find_entry(entries, "flows");
  rule.stated = {name != nullptr, bypass != nullptr, patterns != nullptr, flows != nullptr};
  if (name != nullptr) rule.name = trimmed(name->text());
  if (rule.name.empty()) throw InputError(place, "the rule's name is empty");
  rule.name.insert(0, prefix);
  if (bypass != nullptr) rule.bypass = read_entry(*bypass, parse_switch);
  if (patterns != nullptr && !is_off(*patterns)) rule.patterns = read_patterns(*patterns, files_, extras);
  rule.may_share_name = is_stored_ && is_of_first_format(rule);
  shaping.notes.insert(shaping.notes.end(), extras.notes.begin(), extras.notes.end());
  shaping.flows.push_back(std::move(rule));
  if (flows != nullptr) read_rules(*flows, shaping.flows.back().name + '/', shaping, level + 1);
}
// NOLINTEND(misc-no-recursion)

Shaping ShapingReader::read(const std::vector<YamlEntry>& entries, Shaping shaping) {
  shaping = read_unchecked(entries, std::move(shaping));
  if (find_entry(entries, "flows") == nullptr && find_entry(entries, "patterns") == nullptr) return shaping;
  for (const FlowRule& rule : shaping.flows) check_rule_keys(rule, rule.place);
  check_rule_list(shaping, entries.front().place());
  return shaping;
}

Shaping ShapingReader::read_unchecked(const std::vector<YamlEntry>& entries, Shaping shaping) {
  KeyExtras extras;
  read_change(entries, files_, extras).apply_to(shaping);
  if (const YamlEntry* const seed = find_entry(entries, "seed")) {
    if (extras.seed) seed->refuse("the netem list sets this too; keep one");
    extras.seed = read_entry(*seed, parse_count);
  }
  if (const YamlEntry* const seed = find_entry(entries, "recorded_seed"))
    shaping.recorded_seed = read_entry(*seed, parse_count);
  if (const YamlEntry* const patterns = find_entry(entries, "patterns"))
    shaping.patterns =
        is_off(*patterns) ? std::vector<PatternUse>{} : read_patterns(*patterns, files_, extras);
  if (const YamlEntry* const flows = find_entry(entries, "flows")) {
    shaping.flows.clear();
    read_rules(*flows, "", shaping, 1);
  }
  if (extras.seed) shaping.seed = extras.seed;
  shaping.trace_start = extras.trace_start.value_or(shaping.trace_start);
  shaping.notes.insert(shaping.notes.end(), extras.notes.begin(), extras.notes.end());
  return shaping;
}

}  // namespace linksmith::inline yaml_format
