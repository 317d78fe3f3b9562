#include "model/topology/targets.h"

#include "core/spelling.h"
#include "model/topology/legs.h"

namespace linksmith::inline topology {

Targets::Targets(const Topology& topology) : links_(topology.links) {
  for (std::uint32_t i = 0; i < links_.size(); ++i) {
    by_name_[links_[i].name].push_back(i);
    if (links_[i].in_lan) by_name_[links_[i].id()].push_back(i);
  }
}

Selection Targets::select(const std::string& name, Action::Sides sides) const {
  const bool names_member = name.find('/') != std::string::npos;
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    std::vector<std::string> known;
    known.reserve(links_.size());
    for (const Link& link : links_) known.push_back(names_member ? link.id() : link.name);
    throw InputError(no_such(names_member ? "LAN member" : "link", name, known));
  }
  Selection selection;
  for (const std::uint32_t i : found->second) {
    if (sides != Action::Sides::reverse) selection.directions.push_back(2 * i);
    if (sides != Action::Sides::forward) selection.directions.push_back(2 * i + 1);
    selection.whole_lan = links_[i].in_lan && !names_member && sides == Action::Sides::both;
  }
  return selection;
}

Selection select_directions(const Topology& topology, const std::string& name, Action::Sides sides) {
  return Targets(topology).select(name, sides);
}

std::vector<Target> Targets::of(const Action& action) const {
  const Selection selection =
      at_place(action.place, [&] { return select(action.link, action.sides.value_or(Action::Sides::both)); });
  const std::array<Change, 2> changes =
      selection.whole_lan ? split_over_legs(action.change) : std::array{action.change, action.change};
  std::vector<Target> targets;
  targets.reserve(selection.directions.size());
  for (const std::uint32_t direction : selection.directions)
    targets.push_back({direction, changes[direction % 2]});
  return targets;
}

std::vector<Target> Targets::of(Action action, const LinkDirection& source) const {
  if (action.link.empty()) {
    action.link = source.link().id();
    action.sides = action.sides.value_or(static_cast<Action::Sides>(source.side()));
  }
  return of(action);
}

}  // namespace linksmith::inline topology
