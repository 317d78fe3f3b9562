#include "tools/matrix/condition_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/decimal_value.h"
#include "core/units.h"
#include "core/yaml/command_reader.h"
#include "core/yaml/input_values.h"
#include "core/yaml/placeholders.h"
#include "model/topology/names.h"
#include "model/yaml_format/link_reader.h"
#include "model/yaml_format/node_reader.h"
#include "shipped_conditions.h"
#include "tools/matrix/command_values.h"

namespace linksmith::matrix {
namespace {

using Keys = std::vector<YamlEntry>;

Nat parse_nat(std::string_view text) {
  if (lowered(trimmed(text)) == "closed") return Nat::closed;
  try {
    return parse_switch(text) ? Nat::open : Nat::none;
  } catch (const InputError&) {
    throw InputError(fmt::format("'{}' is not true, false or closed", text));
  }
}

class ConditionReader {
 public:
  ConditionReader(const std::filesystem::path& directory, const std::vector<Sysctl>& sysctls)
      : shaping_(directory), sysctls_(sysctls) {}

  void add_all_shipped() {
    for (const YamlEntry& entry : shipped_) add(entry.key(), entry.place(), keys_of(entry));
  }

  void add_shipped(const YamlEntry& item) {
    add(item.text(), item.place(), shipped(trimmed(item.text()), item.place()));
  }

  // A name alone stands for the shipped condition.
  void add_own(const YamlEntry& entry) {
    add(entry.key(), entry.place(), entry.is_empty() ? shipped(entry.key(), entry.place()) : keys_of(entry));
  }

  std::vector<Condition> conditions;

 private:
  static Keys keys_of(const YamlEntry& entry) {
    for (const YamlEntry& key : entry.entries()) {
      if (std::ranges::count(side_names, key.key()) != 0)
        key.refuse("a condition's directions are 'egress', from its node, and 'ingress'");
    }
    return entry.entries(
        shaping_keys_with({"egress", "ingress", "nat", "like", "host", "sysctls", "inputs"}));
  }

  Keys shipped(const std::string& name, const Place& place) const {
    if (const YamlEntry* const found = find_entry(shipped_, name)) return keys_of(*found);
    std::vector<std::string> names;
    for (const YamlEntry& entry : shipped_) names.push_back(entry.key());
    throw InputError(
        place,
        fmt::format(
            "'{}' is not a shipped condition; those are {}. Give one of your own its keys, or {{}} for none",
            name, fmt::join(names, ", ")));
  }

  void add(const std::string& name, const Place& place, Keys keys) {
    constexpr std::size_t most_conditions = 100;
    if (conditions.size() == most_conditions)
      throw InputError(place, fmt::format("a plan has at most {} conditions", most_conditions));
    Condition condition{checked_plain_name(name, place), place};
    if (std::ranges::count(conditions, condition.name, &Condition::name) != 0)
      throw InputError(place, fmt::format("the condition '{}' is there twice", condition.name));
    if (const YamlEntry* const host = find_entry(keys, "host")) {
      condition.host = checked_plain_name(host->text(), host->place());
      for (const YamlEntry& key : keys) {
        if (key.key() != "host" && key.key() != "inputs")
          key.refuse("a real host has no emulation, so it takes only 'inputs'");
      }
    }
    if (const YamlEntry* const like = find_entry(keys, "like")) {
      for (const YamlEntry& key : shipped(trimmed(like->text()), like->place())) {
        if (find_entry(keys, key.key()) == nullptr) keys.push_back(key);
      }
    }
    condition.sides = read_directions(keys, condition_side_names, shaping_);
    if (const YamlEntry* const nat = find_entry(keys, "nat")) condition.nat = read_entry(*nat, parse_nat);
    if (const YamlEntry* const inputs = find_entry(keys, "inputs")) condition.inputs = read_inputs(*inputs);
    if (const YamlEntry* const own = find_entry(keys, "sysctls"))
      std::ranges::transform(named_values_in(*own), std::back_inserter(condition.sysctls), read_sysctl);
    for (const Sysctl& sysctl : sysctls_) {
      if (std::ranges::count(condition.sysctls, sysctl.name, &Sysctl::name) == 0)
        condition.sysctls.push_back(sysctl);
    }
    conditions.push_back(std::move(condition));
  }

  Keys shipped_ = YamlEntry::parse(shipped_conditions, "the shipped conditions").entries();
  ShapingReader shaping_;
  const std::vector<Sysctl>& sysctls_;
};

}  // namespace

std::vector<Condition> read_conditions(const YamlEntry* entry, const std::filesystem::path& directory,
                                       const std::vector<Sysctl>& sysctls) {
  ConditionReader reader(directory, sysctls);
  if (entry == nullptr) {
    reader.add_all_shipped();
    return std::move(reader.conditions);
  }
  for (const YamlEntry& item : entry->is_empty() ? Keys{} : entry->items()) {
    if (!item.is_map())
      trimmed(item.text()) == "shipped" ? reader.add_all_shipped() : reader.add_shipped(item);
    for (const YamlEntry& own : item.is_map() ? item.entries() : Keys{}) reader.add_own(own);
  }
  if (reader.conditions.empty())
    entry->refuse(
        "there are none; add one such as 'near: {delay: 1ms}', or leave the key out for the shipped ones");
  return std::move(reader.conditions);
}

std::string checked_plain_name(const std::string& text, const Place& place) {
  constexpr std::size_t longest = 60;
  std::string name = checked_name(text, place);
  if (is_plain_word(name) && name.find(':') == std::string::npos && name[0] != '.' && name.size() <= longest)
    return name;
  throw InputError(
      place,
      fmt::format(
          "'{}' cannot be a name here: use up to {} letters, digits and . _ - + @, with no . or - first",
          name, longest));
}

Inputs read_inputs(const YamlEntry& entry) {
  Inputs inputs;
  for (const YamlEntry& input : named_values_in(entry)) {
    if (!is_input_name(input.key()))
      input.refuse("an input's name has letters, digits and underscores, and no digit first");
    if (std::ranges::count(node_placeholders, input.key()) != 0)
      input.refuse("linksmith gives this placeholder its value; choose another name");
    inputs[input.key()] = template_in(input);
  }
  return inputs;
}

}  // namespace linksmith::matrix
