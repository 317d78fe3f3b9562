#include "model/yaml_format/link_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "core/units.h"
#include "model/topology/keys.h"
#include "model/topology/legs.h"
#include "model/topology/names.h"
#include "model/topology/port_name.h"

namespace linksmith::inline yaml_format {
namespace {

using Keys = std::vector<YamlEntry>;

// A stack of key sets, in which later layers override earlier ones. A later netem list replaces an earlier
// one entirely.
class Layers {
 public:
  using Derive = std::function<Shaping(const Shaping&)>;

  // `derive` transforms the first layer, for example into one LAN leg, before later layers override it.
  Layers(ShapingReader& reader, const Keys& first, const Derive& derive)
      : reader_(&reader), with_netem_(derive(reader.read(first, {}))), without_netem_(with_netem_) {
    if (has_netem(first)) without_netem_ = derive(reader.read(but_netem(first), {}));
  }

  Layers then(const Keys& keys) const {
    Layers next = *this;
    next.with_netem_ = reader_->read(keys, has_netem(keys) ? without_netem_ : with_netem_);
    next.without_netem_ = reader_->read(but_netem(keys), without_netem_);
    return next;
  }

  // Adds the keys nested under `name` as a layer, if there are any.
  Layers then(const Keys& keys, std::string_view name) const {
    const YamlEntry* const own = find_entry(keys, name);
    if (own == nullptr) return *this;
    if (const std::vector<YamlEntry> all = own->entries();
        const YamlEntry* worker = find_entry(all, "worker"))
      worker->refuse("this goes one level up; a link can have 'worker: {forward: 1, reverse: 2}'");
    return then(own->entries(shaping_keys_with({})));
  }

  const Shaping& shaping() const noexcept { return with_netem_; }

 private:
  static bool has_netem(const Keys& keys) { return find_entry(keys, "netem") != nullptr; }

  static Keys but_netem(const Keys& keys) {
    Keys kept;
    std::ranges::copy_if(keys, std::back_inserter(kept),
                         [](const YamlEntry& key) { return key.key() != "netem"; });
    return kept;
  }

  ShapingReader* reader_;
  Shaping with_netem_;
  Shaping without_netem_;
};

struct End {
  Link* link;
  std::size_t side;
};

// `map` is keyed by node name. Calls `take` with each entry and that node's end of the link.
void for_each_by_node(const YamlEntry& map, std::span<Link> links,
                      const std::function<void(const YamlEntry&, End)>& take) {
  std::map<std::string, End> ends;
  std::vector<std::string> names;
  for (Link& link : links) {
    for (std::size_t side = 0; side < link.node_count(); ++side)
      ends.emplace(names.emplace_back(link.nodes[side]), End{&link, side});
  }
  for (const YamlEntry& entry : map.entries()) {
    if (const auto end = ends.find(entry.key()); end != ends.end()) {
      take(entry, end->second);
      continue;
    }
    const bool split = entry.key().find('=') != std::string::npos;
    throw InputError(
        entry.place(),
        fmt::format("{}: {}{}", map.key(),
                    links[0].in_lan
                        ? no_such("member", entry.key(), names)
                        : fmt::format("'{}' is not a node of this link, which joins '{}' and '{}'",
                                      entry.key(), names[0], names[1]),
                    split ? "; put quotes around a port with commas" : ""));
  }
}

void read_ports(const Keys& keys, std::span<Link> links) {
  if (const YamlEntry* const ports = find_entry(keys, "ports")) {
    if (!ports->is_map())
      ports->refuse(fmt::format("give each node's port, as in {{{}: eth1}}", links[0].nodes[0]));
    for_each_by_node(*ports, links, [](const YamlEntry& entry, End end) {
      end.link->ports[end.side] = {trimmed(entry.text()), entry.place()};
    });
  }
  const YamlEntry* const vlan = find_entry(keys, "vlan");
  if (vlan == nullptr) return;
  if (vlan->is_map()) {
    return for_each_by_node(*vlan, links, [](const YamlEntry& entry, End end) {
      if (!end.link->ports[end.side]) entry.refuse("a VLAN is for a port, and this node has none here");
      end.link->vlans[end.side] = read_entry(entry, parse_vlan);
    });
  }
  if (find_entry(keys, "ports") == nullptr) vlan->refuse("a VLAN is for a port, and there is none here");
  for (Link& link : links) {
    for (std::size_t side = 0; side < link.ports.size(); ++side) {
      if (link.ports[side]) link.vlans[side] = read_entry(*vlan, parse_vlan);
    }
  }
}

std::uint32_t parse_cost(std::string_view text) {
  return static_cast<std::uint32_t>(parse_count_within(text, 1, 65535, "a cost"));
}

void read_costs(const Keys& keys, std::span<Link> links) {
  const YamlEntry* const cost = find_entry(keys, "cost");
  if (cost == nullptr) return;
  if (cost->is_map()) {
    return for_each_by_node(*cost, links, [](const YamlEntry& entry, End end) {
      end.link->costs[end.side] = read_entry(entry, parse_cost);
    });
  }
  for (Link& link : links) link.costs.fill(read_entry(*cost, parse_cost));
}

// A LAN's legs all meet at its switch, so it has one worker.
void read_workers(const Keys& keys, std::span<Link> links) {
  const YamlEntry* const worker = find_entry(keys, "worker");
  if (worker == nullptr) return;
  if (!worker->is_map()) {
    for (Link& link : links) link.workers.fill(read_entry(*worker, parse_worker));
    return;
  }
  if (links[0].in_lan) worker->refuse("a LAN has one worker; give its number");
  const Keys sides = worker->entries(std::vector(side_names.begin(), side_names.end()));
  for (std::size_t side = 0; side < side_names.size(); ++side) {
    if (const YamlEntry* const own = find_entry(sides, side_names[side]))
      links[0].workers[side] = read_entry(*own, parse_worker);
  }
}

Prefix parse_subnet(std::string_view text) {
  const bool only_length = text.starts_with('/');
  const Prefix prefix = parse_prefix((only_length ? "0.0.0.0" : "") + std::string(text));
  if (prefix.length == 0) throw InputError(fmt::format("'{}' needs a length, as in 10.0.0.0/24", text));
  if (prefix != prefix.subnet())
    throw InputError(fmt::format("'{}' is an address; its subnet is {}", text, to_text(prefix.subnet())));
  return prefix;
}

void read_subnets(const Keys& keys, const std::string& name, Topology& topology) {
  const YamlEntry* const subnets = find_entry(keys, "subnet");
  for (const YamlEntry& item : subnets == nullptr ? Keys{} : subnets->items())
    topology.subnets.emplace(name, Placed<Prefix>{read_entry(item, parse_subnet), item.value_place()});
}

struct Member {
  std::string name;
  Place place;
  Keys keys;
};

// Accepts a list of names, a map from names to per-member keys, or a list that mixes both.
std::vector<Member> read_members(const YamlEntry& list) {
  std::vector<Member> members;
  for (const YamlEntry& item : list.items()) {
    if (!item.is_map()) members.push_back({checked_name(item.text(), item.place()), item.place(), {}});
    for (const YamlEntry& entry : item.is_map() ? item.entries() : Keys{}) {
      members.push_back({checked_name(entry.key(), entry.place()), entry.place(),
                         entry.entries(shaping_keys_with({"up", "down"}))});
    }
  }
  if (members.empty()) list.refuse("there are none; list them, as in [a, b, c]");
  return members;
}

}  // namespace

std::vector<std::string_view> shaping_keys_with(std::vector<std::string_view> others) {
  others.insert(others.end(), {"patterns", "flows", "seed", "recorded_seed"});
  return key_names_with(std::move(others));
}

std::uint16_t parse_vlan(std::string_view text) {
  return static_cast<std::uint16_t>(parse_count_within(text, 1, 4094, "a VLAN"));
}

std::vector<std::string_view> trunk_keys_with(std::vector<std::string_view> others) {
  others.insert(others.end(), {"rate", "burst", "overhead"});
  return others;
}

std::array<Shaping, 2> read_directions(const Keys& keys, std::span<const std::string_view> names,
                                       ShapingReader& shaping) {
  const Layers shared(shaping, keys, std::identity{});
  return {shared.then(keys, names[0]).shaping(), shared.then(keys, names[1]).shaping()};
}

void read_link(const YamlEntry& entry, ShapingReader& shaping, Topology& topology) {
  Link link{checked_name(entry.key(), entry.place()), entry.place(), {}, {}, {}};
  const Keys keys = entry.entries(shaping_keys_with({"between", "ports", "vlan", "subnet", "cost", "worker",
                                                     "queues", "pass_carrier", "forward", "reverse"}));
  const YamlEntry* const between = find_entry(keys, "between");
  if (between == nullptr) entry.refuse("the link needs its two nodes, such as 'between: [client, server]'");
  const Keys nodes = between->items();
  if (nodes.size() != 2) between->refuse("a link joins exactly two nodes, written as [client, server]");
  for (std::size_t side = 0; side < 2; ++side)
    link.nodes[side] = checked_name(nodes[side].text(), nodes[side].place());
  link.directions = read_directions(keys, side_names, shaping);
  for (const Shaping& direction : link.directions) shaping.files().budget().charge(direction, link.place);
  if (link.nodes[0] == link.nodes[1])
    between->refuse(fmt::format("a link cannot join '{}' to itself", link.nodes[0]));
  read_ports(keys, {&link, 1});
  read_costs(keys, {&link, 1});
  read_workers(keys, {&link, 1});
  if (const YamlEntry* const passes = find_entry(keys, "pass_carrier")) {
    link.passes_carrier = read_entry(*passes, parse_switch);
    if (link.passes_carrier && !(link.ports[0] && link.ports[1]))
      passes->refuse("the link needs a port at each end");
  }
  if (const YamlEntry* const queues = find_entry(keys, "queues"))
    link.queues = read_entry(*queues, parse_worker);
  read_subnets(keys, link.name, topology);
  topology.links.push_back(std::move(link));
}

void read_lan(const YamlEntry& entry, ShapingReader& shaping, Topology& topology) {
  const std::string name = checked_name(entry.key(), entry.place());
  const Keys keys = entry.entries(
      shaping_keys_with({"members", "ports", "vlan", "subnet", "cost", "worker", "up", "down"}));
  const YamlEntry* const members = find_entry(keys, "members");
  if (members == nullptr) entry.refuse("the LAN needs its members, such as 'members: [a, b, c]'");
  const auto leg = [&](std::size_t side) {
    return Layers(shaping, keys,
                  [&name, side](const Shaping& whole) { return split_over_legs(whole, name)[side]; })
        .then(keys, leg_names[side]);
  };
  const std::array legs{leg(0), leg(1)};
  const std::size_t first = topology.links.size();
  const std::vector<Member> all = read_members(*members);
  check_link_count(first + all.size(), members->place());
  for (const Member& member : all) {
    Link& link = topology.links.emplace_back(Link{name, member.place, {member.name, name}, {}, {}, true});
    for (std::size_t side = 0; side < 2; ++side) {
      link.directions[side] = legs[side].then(member.keys).then(member.keys, leg_names[side]).shaping();
      shaping.files().budget().charge(link.directions[side], link.place);
    }
  }
  read_ports(keys, std::span(topology.links).subspan(first));
  read_costs(keys, std::span(topology.links).subspan(first));
  read_workers(keys, std::span(topology.links).subspan(first));
  read_subnets(keys, name, topology);
}

void read_trunk(const YamlEntry& entry, ShapingReader& shaping, Topology& topology) {
  const std::string device = at_place(entry.place(), [&] { return parse_port_name(entry.key()).device; });
  if (std::ranges::count(topology.trunks, device, &Trunk::device) != 0)
    entry.refuse("this port is listed twice");
  const Keys keys = entry.entries(trunk_keys_with({"in", "out"}));
  for (const std::string_view way : way_names) {
    if (const YamlEntry* const own = find_entry(keys, way)) own->entries(trunk_keys_with({}));
  }
  topology.trunks.push_back({device, entry.place(), read_directions(keys, way_names, shaping)});
}

}  // namespace linksmith::inline yaml_format
