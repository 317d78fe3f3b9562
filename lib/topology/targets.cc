#include "topology/targets.h"

#include "topology/legs.h"
#include "topology/names.h"

namespace linksmith {

Selection select_directions(const Topology& topology, const std::string& name, Action::Sides sides) {
  Selection selection;
  const bool names_member = name.find('/') != std::string::npos;
  for (std::uint32_t i = 0; i < topology.links.size(); ++i) {
    const Link& link = topology.links[i];
    if (names_member ? !name.ends_with(link.nodes[0]) || link.id() != name : link.name != name) continue;
    if (sides != Action::Sides::reverse) selection.directions.push_back(2 * i);
    if (sides != Action::Sides::forward) selection.directions.push_back(2 * i + 1);
    selection.whole_lan = link.in_lan && !names_member && sides == Action::Sides::both;
  }
  if (!selection.directions.empty()) return selection;
  std::vector<std::string> known;
  known.reserve(topology.links.size());
  for (const Link& link : topology.links) known.push_back(names_member ? link.id() : link.name);
  throw InputError(no_such(names_member ? "LAN member" : "link", name, known));
}

std::vector<Target> targets_of(const Action& action, const Topology& topology) {
  const Selection selection = at_place(action.place, [&] {
    return select_directions(topology, action.link, action.sides.value_or(Action::Sides::both));
  });
  const std::array<Change, 2> changes =
      selection.whole_lan ? split_over_legs(action.change) : std::array{action.change, action.change};
  std::vector<Target> targets;
  targets.reserve(selection.directions.size());
  for (const std::uint32_t direction : selection.directions)
    targets.push_back({direction, changes[direction % 2]});
  return targets;
}

std::vector<Target> targets_of(Action action, const LinkDirection& source, const Topology& topology) {
  if (action.link.empty()) {
    action.link = source.link().id();
    action.sides = action.sides.value_or(static_cast<Action::Sides>(source.side()));
  }
  return targets_of(action, topology);
}

}  // namespace linksmith
