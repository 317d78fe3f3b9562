#include "model/yaml_format/pattern_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "core/units.h"
#include "link/pattern/cursor.h"
#include "link/pattern/generators.h"
#include "model/pattern_files/recipe_reader.h"
#include "model/yaml_format/action_reader.h"
#include "model/yaml_format/filter_names.h"

namespace linksmith::inline yaml_format {
namespace {

using Entries = std::vector<YamlEntry>;

std::vector<std::string_view> pattern_key_names() {
  std::vector<std::string_view> names{"file",    "name",       "start",        "match", "per_flow",
                                      "count",   "max_flows",  "flow_timeout", "ecn",   "payload",
                                      "actions", "end_to_end", "drifts"};
  names.insert(names.end(), action_keys.begin(), action_keys.end());
  for (const RecipeKey& key : recipe_keys) {
    if (!key.name.ends_with("_file")) names.push_back(key.name);
  }
  return names;
}

// Converts a YAML list or map to the text form that `pattern create` takes.
std::string recipe_text(const YamlEntry& entry) {
  if (entry.key() == "gilbert_elliott") return entry.parameters();
  if (entry.key() != "at" && entry.key() != "values") return entry.text();
  std::vector<std::string> parts;
  for (const YamlEntry& item : entry.items()) {
    if (item.is_map()) {
      for (const YamlEntry& pair : item.entries()) parts.push_back(pair.key() + '=' + pair.text());
    } else if (const Entries pair = item.items(); entry.key() == "values" && pair.size() == 2) {
      parts.push_back(pair[0].text() + '=' + pair[1].text());
    } else {
      parts.push_back(item.text());
    }
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

// Checks each value here to report its own line. The recipe joins all values, and knows only the key's line.
void check_values_in_place(const Entries& entries) {
  const YamlEntry* const values = find_entry(entries, "values");
  const YamlEntry* const effect_entry = find_entry(entries, "effect");
  if (values == nullptr || effect_entry == nullptr) return;
  const auto effect =
      read_entry(*effect_entry, [](std::string_view text) { return choose<Effect>(text, effect_names); });
  for (const YamlEntry& item : values->items()) {
    for (const YamlEntry& pair : item.is_map() && form_of(effect) != Form::hits ? item.entries() : Entries{})
      read_entry(pair, [&](std::string_view text) { return parse_value(effect, Driven::time, text); });
  }
}

PatternUse from_files(const Entries& names, KeyFiles& files, const YamlEntry& whole) {
  if (names.empty()) whole.refuse("the list is empty");
  std::vector<std::shared_ptr<const Pattern>> parts;
  std::vector<InputDigest> sources;
  std::string name;
  for (const YamlEntry& entry : names) {
    const std::string text = entry.text();
    if (text.find(": ") != std::string::npos && !files.has(text))
      entry.refuse(fmt::format(
          "there is no file '{}'; an inline pattern is one map in braces, as in '{{at: 3}}'", text));
    const PatternFile& file = *at_place(entry.place(), [&] { return &files.pattern(text); });
    parts.push_back(file.pattern);
    sources.push_back(file.source);
    name += (name.empty() ? "" : "+") + text;
  }
  const auto join = [&] {
    return at_place(whole.place(), [&] { return pattern_in_sequence(parts, most_inline_hits); });
  };
  std::string hashes;
  for (const InputDigest& source : sources) hashes += source.sha256;
  if (parts.size() > 1) parts = {files.made(hashes, whole.place(), join)};
  return {.pattern = parts.front(), .name = name, .files = sources};
}

PatternUse read_source(const YamlEntry& item, const Entries& entries, KeyFiles& files, std::size_t number) {
  Recipe recipe;
  const YamlEntry* const file = find_entry(entries, "file");
  for (const RecipeKey& key : recipe_keys) {
    const YamlEntry* const entry = find_entry(entries, key.name);
    if (entry == nullptr) continue;
    if (file != nullptr && key.name != "end")
      entry->refuse("this describes an inline pattern, and does not go with 'file'");
    recipe.emplace(key.name, Placed<std::string>{recipe_text(*entry), entry->value_place()});
  }
  if (file != nullptr) {
    PatternUse use = from_files(file->items(), files, *file);
    if (const YamlEntry* const end = find_entry(entries, "end"))
      use.end =
          read_entry(*end, [](std::string_view text) { return choose<PatternEnd>(text, pattern_end_names); });
    return use;
  }
  if (recipe.empty())
    item.refuse("give a pattern's 'file', or describe one, as in {effect: loss, at: [3, 7]}");
  check_values_in_place(entries);
  std::string description;
  for (const auto& [key, given] : recipe)
    description += fmt::format("{} {} {}", key, given.value.size(), given.value);
  const auto make = [&] {
    files.budget().charge_draw(recipe, item.place());
    return make_pattern(recipe, 0, item.value_place(), most_inline_hits);
  };
  PatternUse use{.pattern = files.made(description, item.place(), make), .recipe = recipe};
  use.name = fmt::format("{} #{}", name_of(use.effect(), effect_names), number);
  return use;
}

std::uint32_t read_max_flows(std::string_view text) {
  return static_cast<std::uint32_t>(parse_count_within(text, 1, 4'000'000));
}

Duration read_flow_timeout(std::string_view text) {
  const Duration timeout = parse_duration(text);
  require_range(timeout > Duration::zero(), text, "it must be more than 0");
  return timeout;
}

void read_options(const YamlEntry& item, const Entries& entries, PatternUse& use) {
  // `fits` is whether the option applies to this pattern; `needs` tells the user which patterns it is for.
  const auto option = [&](std::string_view key, auto& value, auto parser, bool fits = true,
                          std::string_view needs = "") {
    const YamlEntry* const entry = find_entry(entries, key);
    if (entry == nullptr) return;
    if (!fits) entry->refuse(fmt::format("this is only for {}", needs));
    value = read_entry(*entry, parser);
  };
  const Effect effect = use.effect();
  const bool of_packets = effect != Effect::slot;
  option("name", use.name, trimmed);
  if (const YamlEntry* const match = find_entry(entries, "match")) {
    if (!of_packets) match->refuse("this is only for patterns that count packets, not slots");
    use.match = read_match(*match);
  }
  option("per_flow", use.per_flow, parse_switch, of_packets, "patterns that count packets, not slots");
  option(
      "count", use.count, [](std::string_view text) { return choose<Counting>(text, counting_names); },
      of_packets, "patterns that count packets, not slots");
  option("start", use.start,
         [](std::string_view text) { return choose<ClockStart>(text, clock_start_names); });
  option("max_flows", use.max_flows, read_max_flows, use.tracks_flows(), "per_flow or count: tcp-data");
  option("flow_timeout", use.flow_timeout, read_flow_timeout, use.tracks_flows(),
         "per_flow or count: tcp-data");
  option("ecn", use.ecn, parse_switch, effect == Effect::loss || effect == Effect::aqm,
         "loss and aqm patterns");
  option("payload", use.payload, parse_switch, effect == Effect::bit_error, "bit-error patterns");
  option("end_to_end", use.end_to_end, parse_switch,
         effect == Effect::delay || effect == Effect::jitter || effect == Effect::loss_rate,
         "delay, jitter and loss-rate patterns");
  option("drifts", use.drifts, parse_switch, effect == Effect::jitter, "jitter patterns");
  if (use.start != ClockStart::direction && use.timed() && use.per_flow)
    item.refuse("with per_flow, each connection's first packet starts its own clock; leave 'start' out");
  if (effect == Effect::rate && use.filters_packets() && use.pattern->least_value() == 0) {
    item.refuse(
        "a rate of 0 stops a whole queue, so it cannot be for some packets only; put the pattern in a rule "
        "under "
        "'flows' instead");
  }
}

bool has_value(const Pattern& pattern, std::uint64_t value) {
  PatternCursor cursor(pattern, PatternEnd::stop);
  while (cursor.hit() != no_position && cursor.value() != value) cursor.advance();
  return cursor.hit() != no_position;
}

void read_actions(const YamlEntry& item, const Entries& entries, PatternUse& use, KeyFiles& files,
                  KeyExtras& extras) {
  if (std::optional<Action> action = read_action(item, entries, files, extras))
    use.actions.push_back(std::move(*action));
  const YamlEntry* const by_value = find_entry(entries, "actions");
  for (const YamlEntry& entry : by_value == nullptr ? Entries{} : by_value->entries()) {
    std::optional<std::uint64_t> value;
    if (entry.key() != "any") value = at_place(entry.place(), [&] { return parse_count(entry.key()); });
    if (value && use.effect() == Effect::trigger && !has_value(*use.pattern, *value))
      extras.notes.push_back(
          fmt::format("{}: no trigger of the pattern has the value {}", entry.place().text, *value));
    for (const YamlEntry& step : entry.items()) {
      std::optional<Action> action = read_action(step, step.entries(action_keys), files, extras);
      if (!action) step.refuse("say what it does, with 'set' or 'state'");
      use.actions.emplace_back(std::move(*action)).value = value;
    }
  }
  // Actions that fire on any value sort first.
  std::ranges::stable_sort(use.actions, {}, &Action::value);
  if (!use.actions.empty() && use.effect() != Effect::trigger)
    item.refuse("only a pattern with 'effect: trigger' can set keys or a state");
}

}  // namespace

std::vector<PatternUse> read_patterns(const YamlEntry& list, KeyFiles& files, KeyExtras& extras) {
  std::vector<PatternUse> patterns;
  for (const YamlEntry& item : list.items()) {
    if (!item.is_map()) {
      patterns.push_back(from_files({item}, files, item));
      continue;
    }
    const Entries entries = item.entries(pattern_key_names());
    PatternUse& use = patterns.emplace_back(read_source(item, entries, files, patterns.size() + 1));
    read_options(item, entries, use);
    read_actions(item, entries, use, files, extras);
    if (use.start != ClockStart::direction && !use.timed()) {
      extras.notes.push_back(item.place().text +
                             ": 'start' has no effect on a data-driven pattern, which has no clock");
      use.start = ClockStart::direction;
    }
  }
  return patterns;
}

}  // namespace linksmith::inline yaml_format
