#include "model/yaml_format/change_reader.h"

#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/spelling.h"
#include "core/units.h"
#include "model/tc/netem.h"
#include "model/topology/keys.h"

namespace linksmith::inline yaml_format {
namespace {

NetemKeys read_netem(const YamlEntry& entry, KeyExtras& extras) {
  std::string text;
  for (const YamlEntry& item : entry.items()) text += item.text() + '\n';
  NetemKeys netem = at_place(entry.value_place(), [&] { return translate_netem(text); });
  if (netem.seed) extras.seed = netem.seed;
  for (const std::string& note : netem.notes) extras.notes.push_back(entry.place().text + ": " + note);
  return netem;
}

std::string text_of_trace(const YamlEntry& entry, KeyExtras& extras) {
  if (!entry.is_map()) return entry.text();
  const std::vector<YamlEntry> parts = entry.entries(std::to_array<std::string_view>({"file", "start"}));
  if (const YamlEntry* const start = find_entry(parts, "start"))
    extras.trace_start =
        read_entry(*start, [](std::string_view text) { return choose<ClockStart>(text, clock_start_names); });
  const YamlEntry* const file = find_entry(parts, "file");
  if (file == nullptr) entry.refuse("the 'file' is missing");
  return file->text();
}

// Whether `text` resets the key to its default. The exceptions are keys for which words such as "none" or "0"
// are real values.
bool asks_for_default(std::string_view key, std::string_view text) {
  const std::string word = lowered(trimmed(text));
  if (key == "state") return false;
  if (word == "default") return true;
  return key != "exempt" && is_none(word) &&
         (word != "0" ||
          (key != "queue" && key != "priority" && key != "weight" && key != "reorder_timeout"));
}

}  // namespace

std::vector<std::string_view> key_names_with(std::vector<std::string_view> others) {
  for (const effects::Descriptor& key : effects::all()) others.push_back(key.name);
  others.emplace_back("netem");
  return others;
}

Change read_change(const std::vector<YamlEntry>& entries, KeyFiles& files, KeyExtras& extras) {
  const YamlEntry* const netem_entry = find_entry(entries, "netem");
  const NetemKeys netem = netem_entry == nullptr ? NetemKeys{} : read_netem(*netem_entry, extras);
  const Place netem_place = netem_entry == nullptr ? Place{} : netem_entry->value_place();
  Change change;
  for (const effects::Descriptor& key : effects::all()) {
    const YamlEntry* const entry = find_entry(entries, key.name);
    const auto translated = netem.keys.find(key.name);
    if (entry == nullptr && translated == netem.keys.end()) continue;
    if (entry == nullptr) {
      at_place({fmt::format("{}: {}", netem_place.text, key.name)},
               [&] { key.value.read(change.values, translated->second, files); });
    } else {
      // These two keys are only implied by a netem list, so the user may override them.
      if (translated != netem.keys.end() && key.name != "jitter_reorders" && key.name != "jitter_waits")
        entry->refuse("the netem list sets this too; keep one");
      const std::string text = key.name == "trace" ? text_of_trace(*entry, extras)
                               : key.has_parts     ? entry->parameters()
                                                   : entry->text();
      if (!asks_for_default(key.name, text))
        at_place(entry->value_place(), [&] { key.value.read(change.values, text, files); });
      if (change.values.trace && change.values.rate.limited())
        entry->refuse("a trace takes the place of the rate; keep one");
    }
    change.keys.push_back(key.key());
  }
  return change;
}

}  // namespace linksmith::inline yaml_format
