#include "model/yaml_format/action_reader.h"

#include "core/decimal_value.h"
#include "core/spelling.h"

namespace linksmith::inline yaml_format {

Action::Sides parse_sides(std::string_view text) {
  constexpr auto names = std::to_array<std::string_view>({"forward", "reverse", "both", "up", "down"});
  return static_cast<Action::Sides>(choose_word(text, names) % sides_names.size());
}

std::optional<Action> read_action(const YamlEntry& whole, const std::vector<YamlEntry>& entries,
                                  KeyFiles& files, KeyExtras& extras, bool may_be_idle) {
  Action action{.place = whole.place()};
  std::vector<YamlEntry> keys;
  if (const YamlEntry* const set = find_entry(entries, "set")) keys = set->entries(key_names_with({}));
  if (const YamlEntry* const state = find_entry(entries, "state")) {
    if (find_entry(keys, "state") != nullptr) state->refuse("this is also under 'set'");
    keys.push_back(*state);
  }
  const YamlEntry* const link = find_entry(entries, "link");
  const YamlEntry* const sides = find_entry(entries, "direction");
  if (keys.empty() && link == nullptr && sides == nullptr) return std::nullopt;
  KeyExtras own;
  action.change = read_change(keys, files, own);
  if (action.change.keys.empty() && !may_be_idle) whole.refuse("say what it does, with 'set' or 'state'");
  if (const YamlEntry* const rate = find_entry(keys, "rate");
      rate != nullptr && !action.change.values.rate.limited() && trimmed(rate->text()).starts_with('0'))
    own.notes.push_back(
        rate->place().text +
        ": as a key, this rate means no limit; to stop the link, use 'state: down' or a rate pattern");
  if (own.seed || own.trace_start)
    whole.refuse("a change sets no seed, and a trace that it sets starts at once");
  extras.notes.insert(extras.notes.end(), own.notes.begin(), own.notes.end());
  for (const YamlEntry& name : link != nullptr ? link->items() : std::vector<YamlEntry>())
    action.link += (action.link.empty() ? "" : ",") + trimmed(name.text());
  if (link != nullptr) action.place = link->place();
  if (sides != nullptr) action.sides = read_entry(*sides, parse_sides);
  return action;
}

}  // namespace linksmith::inline yaml_format
