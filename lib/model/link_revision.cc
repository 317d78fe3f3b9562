#include "model/link_revision.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/spelling.h"
#include "model/completion.h"
#include "model/topology/layout.h"
#include "model/topology/names.h"
#include "model/topology/port_name.h"
#include "model/topology/trunks.h"
#include "model/yaml_format/link_reader.h"

namespace linksmith::inline model {
namespace {

void require_vlans(const Link& link, std::string_view verb) {
  if (link.vlans[0] && link.vlans[1]) return;
  throw InputError(
      link.place,
      fmt::format("'{}' cannot be {} while the network runs; only a link with a port and a VLAN at "
                  "each end can. Nothing was changed",
                  link.id(), verb));
}

// The first link's ports, if all links that have two are on the same two.
std::vector<std::string> usual_ports(const Topology& topology) {
  std::vector<std::string> first;
  for (std::uint32_t index = 0; index < 2 * topology.links.size(); index += 2) {
    const std::vector own{device_at(topology, index), device_at(topology, index + 1)};
    if (own[0].empty() || own[1].empty() || topology.links[index / 2].is_removed) continue;
    if (first.empty()) first = own;
    if (!std::ranges::is_permutation(first, own))
      throw InputError("the links are on several pairs of ports; give --port twice");
  }
  if (first.empty()) throw InputError("no link is between two ports; give --port twice");
  return first;
}

// The index of the first direction that enters at a port.
std::uint32_t first_at(const Topology& topology, const std::string& port) {
  const std::string device = parse_port_name(port).device;
  std::vector<std::string> known;
  for (std::uint32_t index = 0; index < 2 * topology.links.size(); ++index) {
    const std::string own = device_at(topology, index);
    if (own == device) return index;
    if (!own.empty() && std::ranges::count(known, own) == 0) known.push_back(own);
  }
  throw InputError(no_such("port", device, known) + ". A link can be added only on ports that are running");
}

// Gives a link a name that no user can, so that its own is free.
void free_name_of(Topology& topology, std::size_t index) {
  std::string& name = topology.links[index].name;
  const std::string before = std::exchange(name, fmt::format("{} ({})", name, index + 1));
  while (auto subnet = topology.subnets.extract(before)) {
    subnet.key() = name;
    topology.subnets.insert(std::move(subnet));
  }
}

}  // namespace

bool is_wired_alike(const Link& one, const Link& other) {
  const auto ports_of = [](const Link& link) {
    return std::pair(link.ports[0] ? link.ports[0]->value : "", link.ports[1] ? link.ports[1]->value : "");
  };
  return one.nodes == other.nodes && one.vlans == other.vlans && ports_of(one) == ports_of(other);
}

std::size_t make_place(Topology& topology, const Link& link) {
  require_vlans(link, "added");
  for (const LinkDirection& direction : topology.directions()) {
    const Link& other = direction.link();
    const std::string& node = other.nodes[direction.side()];
    if (!other.ports[direction.side()] && std::ranges::count(link.nodes, node) != 0)
      throw InputError(link.place, fmt::format("'{}' is inside the lab, so it cannot be on a port", node));
  }
  const auto namesake = std::ranges::find(topology.links, link.name, &Link::name);
  if (namesake != topology.links.end()) {
    const auto index = static_cast<std::size_t>(namesake - topology.links.begin());
    if (is_wired_alike(*namesake, link)) return index;
    free_name_of(topology, index);
  }
  check_link_count(topology.links.size() + 1, link.place);
  Link place = link;
  place.directions = {};
  topology.links.push_back(remains_of(std::move(place)));
  return topology.links.size() - 1;
}

Link remains_of(Link link) {
  require_vlans(link, "removed");
  link.is_removed = true;
  const auto disarm = [](std::vector<PatternUse>& patterns) {
    for (PatternUse& use : patterns) use.actions.clear();
  };
  for (Shaping& shaping : link.directions) {
    shaping.down = true;
    disarm(shaping.patterns);
    for (FlowRule& rule : shaping.flows) disarm(rule.patterns);
  }
  return link;
}

Topology without_removed_links(Topology topology) {
  for (const Link& link : topology.links) {
    if (link.is_removed) topology.subnets.erase(link.name);
  }
  std::erase_if(topology.links, [](const Link& link) { return link.is_removed; });
  std::ranges::stable_sort(topology.links, {}, &Link::in_lan);
  std::erase_if(topology.trunks, [&](const Trunk& trunk) { return !has_port(topology, trunk.device); });
  return topology;
}

void check_as_file(const Topology& topology) {
  const Topology file = without_removed_links(topology);
  check_wiring(file);
  lay_out(file);
}

Link link_for(const Topology& topology, const std::string& name, LinkWiring wiring) {
  Link link{checked_name(name, {"the new link"}), {"the new link"}, {}, {}, {}};
  if (std::ranges::any_of(topology.links,
                          [&](const Link& each) { return each.name == name && !each.is_removed; }))
    throw InputError(fmt::format("there is already a link '{}'; change it with 'ctl set'", name));
  if (has_port(topology, name))
    throw InputError(fmt::format("'{}' is a port; give the link another name", name));
  if (wiring.vlans.empty())
    throw InputError(fmt::format("give the link its --vlan or, for a rule, name it as in LINK/{}", name));
  if (wiring.vlans.size() == 1) wiring.vlans.push_back(wiring.vlans.front());
  if (wiring.ports.empty()) wiring.ports = usual_ports(topology);
  if (wiring.vlans.size() != 2 || wiring.ports.size() != 2 ||
      (!wiring.nodes.empty() && wiring.nodes.size() != 2))
    throw InputError("a link has two ends; give two ports, two nodes, and one VLAN or two");
  for (std::size_t side = 0; side < 2; ++side) {
    const std::uint32_t first = at_place({"--port"}, [&] { return first_at(topology, wiring.ports[side]); });
    const Link& model = topology.links[first / 2];
    link.ports[side] = {model.ports[first % 2]->value, link.place};
    link.vlans[side] = at_place({"--vlan"}, [&] { return parse_vlan(wiring.vlans[side]); });
    link.nodes[side] =
        wiring.nodes.empty() ? model.nodes[first % 2] : checked_name(wiring.nodes[side], {"--between"});
  }
  if (link.nodes[0] == link.nodes[1])
    throw InputError(
        fmt::format("a link cannot join '{}' to itself; name its nodes with --between", link.nodes[0]));
  Topology with_it = without_removed_links(topology);
  with_it.links.push_back(link);
  check_as_file(with_it);
  return link;
}

}  // namespace linksmith::inline model
