#include "model/topology/rule_list.h"

#include <fmt/format.h>

#include <map>

#include "link/effects/descriptor.h"

namespace linksmith::inline topology {

void refuse_too_many_rules(const Place& place) {
  throw InputError(
      place, fmt::format("a direction has at most {} flow rules and {} patterns", most_rules, most_patterns));
}

void check_rule_list(const Shaping& shaping, const Place& place) {
  const std::vector<FlowRule>& rules = shaping.flows;
  const std::vector<std::uint16_t> parents = shaping.parents();
  std::vector<const FlowRule*> catch_alls(rules.size() + 1);  // by their parents' numbers
  std::map<std::string_view, const FlowRule*> names;
  std::size_t counted = 0;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const FlowRule& rule = rules[i];
    if (const FlowRule* const before = catch_alls[parents[i]])
      throw InputError(
          rule.place,
          fmt::format(
              "the rule before this one has no 'match', so it takes every packet: '{}' leaves none for '{}'",
              before->name, rule.name));
    if (parents[i] != 0 && rules[parents[i] - 1U].bypass)
      throw InputError(rule.place, "a bypass has no effects, so it has no rules in it");
    if (!rule.match) catch_alls[parents[i]] = &rule;
    const bool has_children = shaping.end_of(i + 1) != i + 1;
    counted += rule.match || has_children ? 1U : 0U;
    // Two rules may have the same filter for a name: the second then matches nothing.
    const auto [first, is_new] = names.emplace(rule.name, &rule);
    if (!is_new &&
        (has_children || ((rule.stated.name || first->second->stated.name) && !rule.may_share_name)))
      throw InputError(rule.place,
                       fmt::format("the name '{}' is already that of the rule at {}; give each rule its own",
                                   rule.name, first->second->place.text));
  }
  // The ids of the old rules and the new must fit together during a live change.
  constexpr std::size_t most_with_catch_alls = 2047;
  if (counted > most_rules || rules.size() > most_with_catch_alls ||
      shaping.all_patterns().size() > most_patterns)
    refuse_too_many_rules(place);
}

void check_rule_keys(const FlowRule& rule, const Place& place) {
  const auto refuse = [&](const std::string& why) { throw InputError(place, why); };
  if (rule.bypass && !rule.patterns.empty()) refuse("a bypass has no effects, so it takes no other keys");
  for (const effects::Descriptor& effect : effects::all()) {
    const std::string_view key = effect.name;
    if (!rule.may_set(key) && !(key == "slot" && rule.has_pattern(Effect::slot))) continue;
    if (rule.bypass && key != "state") refuse("a bypass has no effects, so it takes no other keys");
    if (effect.scope == effects::Scope::direction)
      refuse(fmt::format("'{}' is for the whole direction, not for a rule", key));
    if (effect.scope == effects::Scope::queue && !rule.has_own_queue())
      refuse(fmt::format(
          "'{}' belongs to a queue, and the rule shares the link's; give it a rate of its own, or a "
          "priority, a weight or an aqm",
          key));
  }
}

std::size_t find_rule(const Shaping& shaping, std::string_view name) {
  const auto found = std::ranges::find(shaping.flows, name, &FlowRule::name);
  return found == shaping.flows.end() ? 0 : static_cast<std::size_t>(found - shaping.flows.begin()) + 1;
}

std::vector<std::size_t> children_of(const Shaping& shaping, std::size_t parent) {
  std::vector<std::size_t> numbers;
  for (std::size_t index = parent, end = shaping.end_of(parent); index < end;
       index = shaping.end_of(index + 1))
    numbers.push_back(index + 1);
  return numbers;
}

std::vector<Conditions> keys_of_rules(const Shaping& shaping) {
  std::vector<Conditions> all{shaping};
  all.reserve(shaping.flows.size() + 1);
  for (const std::uint16_t parent : shaping.parents()) {
    const FlowRule& rule = shaping.flows[all.size() - 1];
    Conditions& keys = all.emplace_back(rule.bypass ? Conditions{} : all[parent]);
    keys.keep_inherited();
    rule.change.apply_to(keys);
  }
  return all;
}

void erase_rule(Shaping& shaping, std::size_t number) {
  const auto first = shaping.flows.begin();
  shaping.flows.erase(first + static_cast<std::ptrdiff_t>(number - 1),
                      first + static_cast<std::ptrdiff_t>(shaping.end_of(number)));
}

std::size_t insert_rule(Shaping& shaping, std::size_t parent, const Shaping& from, std::size_t number,
                        std::size_t before) {
  if (const std::vector<std::size_t> siblings = children_of(shaping, parent);
      before == 0 && !siblings.empty() && !shaping.flows[siblings.back() - 1].match)
    before = siblings.back();
  const std::size_t index = before != 0 ? before - 1 : shaping.end_of(parent);
  const std::string prefix = parent == 0 ? "" : shaping.flows[parent - 1].name + '/';
  const std::size_t old_prefix = from.flows[number - 1].prefix;
  const auto moved = std::span(from.flows).first(from.end_of(number)).subspan(number - 1);
  const auto first = shaping.flows.insert(shaping.flows.begin() + static_cast<std::ptrdiff_t>(index),
                                          moved.begin(), moved.end());
  for (FlowRule& rule : std::span(first, moved.size())) {
    rule.name.replace(0, old_prefix, prefix);
    rule.prefix += prefix.size() - old_prefix;
  }
  return index + 1;
}

}  // namespace linksmith::inline topology
