#include "model/completion.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/spelling.h"
#include "model/topology/layout.h"
#include "model/topology/port_name.h"
#include "model/topology/targets.h"
#include "model/topology/trunks.h"
#include "model/yaml_format/filter_names.h"

namespace linksmith::inline model {
namespace {

void check_names(const Topology& topology) {
  std::map<std::string, const Link*> by_id;
  std::map<std::string, const Link*> lans;
  for (const Link& link : topology.links) {
    if (link.in_lan) lans.emplace(link.name, &link);
    if (const auto other = by_id.find(link.name); other != by_id.end()) {
      throw InputError(link.place, fmt::format("the name '{}' is already that of the link at {}", link.name,
                                               other->second->place.text));
    }
    if (!by_id.emplace(link.id(), &link).second)
      throw InputError(link.place, fmt::format("'{}' is a member of '{}' twice", link.nodes[0], link.name));
  }
  for (const Link& link : topology.links) {
    for (const std::string& node : std::span(link.nodes).first(link.node_count())) {
      if (!lans.contains(node)) continue;
      throw InputError(link.place,
                       fmt::format("'{}' is the name of a LAN, so a node cannot have it; to put a "
                                   "node on that LAN, add it to the members",
                                   node));
    }
  }
  const std::vector<std::string> nodes = topology.nodes();
  if (!topology.node_settings.empty()) check_node_count(nodes.size(), topology.node_settings.back().place);
  const std::set<std::string_view> known(nodes.begin(), nodes.end());
  const auto require_node = [&](const std::string& name, const Place& place, std::string_view hint) {
    if (!known.contains(name)) throw InputError(place, no_such("node", name, nodes) + std::string(hint));
  };
  for (const Node& node : topology.node_settings)
    require_node(node.name, node.place, " (a node that is on no link or LAN needs 'alone: true')");
  for (const TrafficSource& source : topology.traffic) {
    for (const std::string& end : {source.from, source.to}) require_node(end, source.place, "");
    if (source.from == source.to)
      throw InputError(source.place, fmt::format("traffic cannot go from '{}' to itself", source.to));
  }
}

void check_ports_differ(const Topology& topology) {
  std::map<std::pair<std::string, std::uint16_t>, DirectionName> users;
  std::map<std::string, PortName> devices;
  for (const LinkDirection& direction : topology.directions()) {
    const auto& port = direction.link().ports[direction.side()];
    if (!port) continue;
    const PortName name = at_place(port->place, [&] { return parse_port_name(port->value); });
    const std::uint16_t vlan = direction.link().vlans[direction.side()].value_or(0);
    const auto [first, is_new] = users.emplace(std::pair(name.device, vlan), direction.name());
    if (!is_new) {
      throw InputError(
          port->place,
          fmt::format(
              "the port '{}' is used twice{}: it already joins {} to the link '{}'; links that share a "
              "port need a 'vlan' each",
              name.device, vlan == 0 ? "" : fmt::format(" with VLAN {}", vlan), first->second.from,
              first->second.link));
    }
    if (const PortName& before = devices.emplace(name.device, name).first->second;
        before.text() != name.text())
      throw InputError(port->place,
                       fmt::format("write this port the same each time; before, it is '{}'", before.text()));
  }
}

void check_changes(const Topology& topology) {
  const Targets targets(topology);
  std::size_t changes = 0;
  const auto count = [&](std::size_t directions, const Place& place) {
    changes += directions;
    if (changes <= most_scheduled_changes) return;
    throw InputError(place,
                     fmt::format("with this one, the events and triggers are over the limit of {} changes "
                                 "to directions",
                                 most_scheduled_changes));
  };
  for (const LinkDirection& direction : topology.directions()) {
    for (const PatternUse* const use : direction.shaping().all_patterns()) {
      for (const Action& action : use->actions) count(targets.of(action, direction).size(), action.place);
    }
  }
  for (const ScheduledChange& event : topology.events) {
    const Action& action = event.action;
    if (event.rewind && !action.link.empty())
      at_place(action.place,
               [&] { targets.select_directions(action.link, Action::Sides::both, "a rewind"); });
    count(action.link.empty() ? 2 * topology.links.size() : targets.of(action).size(), action.place);
  }
}

}  // namespace

void check_wiring(const Topology& topology) {
  check_names(topology);
  check_ports_differ(topology);
}

void complete(Topology& topology) {
  std::ranges::stable_sort(topology.links, {}, &Link::in_lan);
  std::ranges::stable_sort(topology.events, {}, &ScheduledChange::at);
  check_wiring(topology);
  join_trunks(topology);
  check_changes(topology);
  note_scheduled_keys(topology);
  for (const LinkDirection& direction : topology.directions()) {
    if (!topology.seed) topology.seed = direction.shaping().seed;
  }
  const Layout layout = lay_out(topology);
  topology.notes.insert(topology.notes.end(), layout.notes.begin(), layout.notes.end());
  FilterNames names(topology);
  for (Link& link : topology.links) {
    for (Shaping& shaping : link.directions) names.bind(shaping, link.place);
  }
  for (ScheduledChange& event : topology.events)
    names.bind(event.action.change.values.exempt, event.action.place);
  if (topology.seed) topology.use_seed(*topology.seed);
}

}  // namespace linksmith::inline model
