#include "model/topology/targets.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <ranges>
#include <set>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "model/topology/legs.h"
#include "model/topology/rule_list.h"

namespace linksmith::inline topology {
namespace {

bool has_wildcard(const std::string& name) { return name.find_first_of("*?[\\") != std::string::npos; }

bool fits(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

// A rule's default name is its filter, which may hold any character. So a name is first taken as it is.
std::vector<std::size_t> rules_named(const Shaping& shaping, const std::string& path) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < shaping.flows.size() && !path.ends_with('*'); ++i) {
    if (shaping.flows[i].name == path) found.push_back(i + 1);
  }
  if (!found.empty() || !has_wildcard(path)) return found;
  if (const std::size_t number =
          path.ends_with("\\*") ? find_rule(shaping, path.substr(0, path.size() - 2) + '*') : 0)
    return {number};
  std::vector<std::string> parts;
  boost::split(parts, path, boost::is_any_of("/"));
  found = {0};
  for (const std::string& part : parts) {
    for (const std::size_t parent : std::exchange(found, {})) {
      std::ranges::copy_if(children_of(shaping, parent), std::back_inserter(found), [&](std::size_t child) {
        return fits(part, shaping.flows[child - 1].own_name());
      });
    }
  }
  return found;
}

}  // namespace

void Target::apply_to(Topology& topology) const {
  Shaping& shaping = topology.shaping_at(direction);
  rule == 0 ? change.apply_to(shaping) : shaping.flows[rule - 1U].change.add(change);
}

Targets::Targets(const Topology& topology) : links_(topology.links) {
  for (std::uint32_t i = 0; i < links_.size(); ++i) {
    if (links_[i].is_removed) continue;
    by_name_[links_[i].name].push_back(i);
    if (links_[i].in_lan) by_name_[links_[i].id()].push_back(i);
  }
}

void Targets::add_matches(const std::string& name, Action::Sides sides, std::vector<Selected>& found) const {
  const auto add = [&](std::uint32_t link, const std::optional<std::string>& rule, bool names_member) {
    for (std::uint32_t side = 0; side < 2 && !links_[link].is_removed; ++side) {
      if (sides != Action::Sides::both && sides != static_cast<Action::Sides>(side)) continue;
      for (const std::size_t number :
           rule ? rules_named(links_[link].directions[side], *rule) : std::vector<std::size_t>{0})
        found.push_back({2 * link + side, static_cast<std::uint16_t>(number),
                         links_[link].in_lan && !names_member && sides == Action::Sides::both});
    }
  };
  // After a LAN's name, a member goes before a rule of the same name.
  const std::size_t first_slash = name.find('/');
  const std::size_t before = found.size();
  for (const bool names_member : {true, false}) {
    if (found.size() != before || (names_member && first_slash == std::string::npos)) continue;
    const std::size_t end = names_member ? name.find('/', first_slash + 1) : first_slash;
    const std::string head = name.substr(0, end);
    const std::optional<std::string> rule =
        end == std::string::npos ? std::nullopt : std::optional(name.substr(end + 1));
    const auto exact = by_name_.find(head);
    for (const std::uint32_t link : exact != by_name_.end() ? exact->second : std::vector<std::uint32_t>())
      add(link, rule, names_member);
    for (std::uint32_t link = 0; exact == by_name_.end() && has_wildcard(head) && link < links_.size();
         ++link) {
      if (names_member ? links_[link].in_lan && fits(head, links_[link].id()) : fits(head, links_[link].name))
        add(link, rule, names_member);
    }
  }
}

void Targets::refuse(const std::string& name) const {
  const auto own = by_name_.find(name.substr(0, name.find('/')));
  const bool is_inside = name.find('/') != std::string::npos && own != by_name_.end();
  for (const Link& link : own == by_name_.end() ? links_ : std::span<const Link>()) {
    for (const FlowRule& rule : link.is_removed ? std::span<const FlowRule>() : link.directions[0].flows) {
      if (rule.own_name() == name || rule.name == name)
        throw InputError(fmt::format("there is no link '{}'; a rule needs its full name, such as '{}/{}'",
                                     name, link.name, rule.name));
    }
    if (std::ranges::any_of(link.ports, [&](const auto& port) { return port && port->value == name; }))
      throw InputError(fmt::format("'{}' is a port; name its links, such as '{}'", name, link.name));
  }
  std::set<std::string> known;
  for (const Link& link : is_inside ? std::span<const Link>() : links_) {
    if (!link.is_removed) known.insert(link.name);
  }
  for (const std::uint32_t index : is_inside ? own->second : std::vector<std::uint32_t>()) {
    const Link& link = links_[index];
    if (link.in_lan) known.insert(link.id());
    for (const Shaping& shaping : link.directions) {
      for (const FlowRule& rule : shaping.flows) known.insert(link.name + '/' + rule.name);
    }
  }
  if (known.contains(name))
    throw InputError(fmt::format("the rule '{}' is only in the other direction", name));
  const std::string_view what = !is_inside                           ? "link"
                                : links_[own->second.front()].in_lan ? "LAN member"
                                                                     : "rule";
  throw InputError(no_such(what, name, std::vector(known.begin(), known.end())));
}

bool Targets::has(const std::string& name, Action::Sides sides) const {
  std::vector<Selected> found;
  add_matches(name, sides, found);
  return !found.empty();
}

// A rule's name may have a comma in it.
std::vector<std::string> Targets::split(const std::string& names) const {
  if (names.find(',') != std::string::npos && has(names, Action::Sides::both)) return {names};
  std::vector<std::string> parts;
  boost::split(parts, names, boost::is_any_of(","));
  for (std::string& part : parts) part = trimmed(part);
  return parts;
}

std::vector<Selected> Targets::select(const std::string& names, Action::Sides sides) const {
  std::vector<Selected> found;
  for (const std::string& part : split(names)) {
    const std::size_t before = found.size();
    add_matches(part, sides, found);
    if (found.size() == before) refuse(part);
  }
  std::set<std::pair<std::uint32_t, std::uint16_t>> seen;
  std::erase_if(found, [&](const Selected& each) { return !seen.emplace(each.direction, each.rule).second; });
  return found;
}

std::vector<std::uint32_t> Targets::select_directions(const std::string& names, Action::Sides sides,
                                                      std::string_view what) const {
  std::vector<std::uint32_t> directions;
  for (const Selected& each : select(names, sides)) {
    if (each.rule != 0)
      throw InputError(fmt::format("{} is for a whole link; name '{}' without a rule", what,
                                   links_[each.direction / 2].id()));
    directions.push_back(each.direction);
  }
  return directions;
}

std::vector<Target> Targets::of(const Action& action) const {
  const std::vector<Selected> selection =
      at_place(action.place, [&] { return select(action.link, action.sides.value_or(Action::Sides::both)); });
  const std::array<Change, 2> by_leg = split_over_legs(action.change);
  std::vector<Target> targets;
  targets.reserve(selection.size());
  for (const auto [direction, rule, whole_lan] : selection)
    targets.push_back({direction, whole_lan ? by_leg[direction % 2] : action.change, rule});
  return targets;
}

std::vector<Target> Targets::of(Action action, const LinkDirection& source) const {
  if (action.link.empty()) {
    action.link = source.link().id();
    action.sides = action.sides.value_or(static_cast<Action::Sides>(source.side()));
  }
  return of(action);
}

std::string name_of_rule(const Link& link, const FlowRule& rule) {
  std::string name = link.id() + '/' + rule.name;
  return name.ends_with('*') ? name.insert(name.size() - 1, "\\") : name;
}

void note_scheduled_keys(Topology& topology) {
  bool has_rules = false;
  for (std::size_t index = 0; index < 2 * topology.links.size(); ++index) {
    for (FlowRule& rule : topology.shaping_at(index).flows) rule.scheduled.clear();
    has_rules = has_rules || !topology.shaping_at(index).flows.empty();
  }
  if (!has_rules) return;
  const Targets targets(topology);
  std::vector<std::pair<const FlowRule*, const Place*>> to_check;
  const auto note = [&](const Action& action, const std::vector<Target>& all) {
    for (const Target& target : all) {
      if (target.rule == 0) continue;
      FlowRule& rule = topology.shaping_at(target.direction).flows[target.rule - 1U];
      for (const Change::Key& key : target.change.keys) {
        if (std::ranges::count(rule.scheduled, key.name) != 0) continue;
        rule.scheduled.push_back(key.name);
        to_check.emplace_back(&rule, &action.place);
      }
    }
  };
  for (const LinkDirection& direction : topology.directions()) {
    for (const PatternUse* const use : direction.shaping().all_patterns()) {
      for (const Action& action : use->actions) note(action, targets.of(action, direction));
    }
  }
  for (const ScheduledChange& event : topology.events) {
    if (!event.action.link.empty()) note(event.action, targets.of(event.action));
  }
  // Each rule is checked at the last place that gave it a key.
  for (const auto& [rule, place] : to_check | std::views::reverse) check_rule_keys(*rule, *place);
}

}  // namespace linksmith::inline topology
