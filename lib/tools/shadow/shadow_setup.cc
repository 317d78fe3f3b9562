#include "tools/shadow/shadow_setup.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/spelling.h"
#include "model/yaml_format/filter_names.h"
#include "runtime/lab/lab_plan.h"
#include "runtime/lab/paths.h"

namespace linksmith::shadow {
namespace {

Topology with_new_functions(Topology topology, const Plan& plan) {
  const std::vector<std::string> nodes = topology.nodes();
  std::uint32_t mtu = default_mtu;
  for (const LinkDirection& direction : topology.directions())
    mtu = std::max(mtu, direction.shaping().mtu.value_or(0));
  for (const Function& function : plan.functions) {
    const bool exists = std::ranges::count(nodes, function.name) != 0;
    if (!function.new_function && !exists)
      throw InputError(function.place, no_such("node", function.name, nodes) +
                                           " (a new function needs 'new' under 'changes')");
    if (!function.new_function) continue;
    if (exists)
      throw InputError(function.new_function->node.place,
                       fmt::format("the network has a '{}' already", function.name));
    topology.node_settings.push_back(function.new_function->node);
    // A user's names cannot contain a slash, so these cannot collide.
    for (const std::string end : {"/in", "/out"}) {
      Link& link = topology.links.emplace_back(
          Link{function.name + end, function.place, {function.name, function.name + end}, {}, {}});
      link.directions[0].mtu = link.directions[1].mtu = mtu;
    }
  }
  topology.traffic.clear();
  topology.events.clear();
  return topology;
}

}  // namespace

ShadowSetup::ShadowSetup(const Plan& its_plan, Topology network)
    : plan(its_plan),
      topology(with_new_functions(std::move(network), plan)),
      routes_(routes_of(topology, layout)) {
  for (const Function& function : plan.functions) hosts.push_back(layout.host_by_name.at(function.name));
  FilterNames names(topology);
  const auto bound = [&](std::optional<Filter> filter) {
    if (filter) names.bind(*filter, {});
    return filter;
  };
  mirror_filter = bound(plan.mirror_filter);
  for (const Policy& policy : plan.policies) policy_filters.push_back(bound(policy.match));
  wire_production();
  shadow = production;
  for (InterfaceId iface = 0; iface < production.ifaces.size(); ++iface) front.push_back(iface);
  // Each new function is inserted in front of those already at that interface, so insert the nearest first.
  for (const Chain& chain : plan.chains) {
    const auto is_old = [&](FunctionId function) { return !plan.functions[function].new_function; };
    const auto last_old = std::ranges::find_if(chain.functions.rbegin(), chain.functions.rend(), is_old);
    if (last_old == chain.functions.rend())
      throw InputError(chain.place, "a chain needs a function that production has");
    const auto end = static_cast<std::size_t>(chain.functions.rend() - last_old);
    for (std::size_t i = 0; i < chain.functions.size(); ++i) {
      const std::size_t position = i < end ? end - 1 - i : i;
      if (!is_old(chain.functions[position])) insert(chain.functions[position], chain, position);
    }
  }
  check_commands();
}

void ShadowSetup::wire_production() {
  std::map<std::uint32_t, std::uint32_t> segments;  // by network
  for (FunctionId function = 0; function < hosts.size(); ++function) {
    if (plan.functions[function].new_function) continue;
    if (host_of(function).attachments.empty())
      throw InputError(plan.functions[function].place,
                       fmt::format("'{}' is on no link", host_of(function).name));
    for (const std::uint32_t index : host_of(function).attachments) {
      const Attachment& attachment = layout.attachments[index];
      const auto [number, is_new] = segments.emplace(attachment.network, segments.size());
      if (is_new)
        production.segments.push_back({attachment.network, topology.links[attachment.direction / 2].in_lan});
      production.segments[number->second].ifaces.push_back(
          static_cast<InterfaceId>(production.ifaces.size()));
      production.ifaces.push_back({function, index, number->second});
    }
  }
  for (Segment& segment : production.segments) {
    const std::vector<std::uint32_t>& members = layout.networks[segment.network].attachments;
    segment.leads_out = members.size() > segment.ifaces.size();
    if (!segment.is_lan) continue;
    for (const std::uint32_t member : members) segment.stations[hardware_address(member)] = Segment::outside;
    for (const InterfaceId iface : segment.ifaces)
      segment.stations[hardware_address(production.ifaces[iface].attachment)] = iface;
  }
}

InterfaceId ShadowSetup::iface_beside(FunctionId new_function, FunctionId anchor,
                                      std::optional<FunctionId> other) const {
  const std::optional<Placed<std::string>>& given = plan.functions[new_function].new_function->link;
  std::vector<std::string> links;
  std::vector<InterfaceId> fitting;
  for (InterfaceId iface = 0; iface < production.ifaces.size(); ++iface) {
    if (production.ifaces[iface].function != anchor) continue;
    const Segment& segment = production.segment_at(iface);
    links.push_back(layout.networks[segment.network].name);
    const bool joins = std::ranges::any_of(
        segment.ifaces, [&](InterfaceId each) { return production.ifaces[each].function == other; });
    if (given ? given->value == links.back() : joins) fitting.push_back(iface);
  }
  if (fitting.size() == 1) return fitting[0];
  throw InputError(
      given ? given->place : plan.functions[new_function].new_function->node.place,
      fmt::format("say with 'link' where '{}' goes; '{}', beside it in the chain, is on {}",
                  plan.functions[new_function].name, host_of(anchor).name, fmt::join(links, ", ")));
}

void ShadowSetup::insert(FunctionId new_function, const Chain& chain, std::size_t position) {
  if (std::ranges::count(shadow.ifaces, new_function, &FunctionInterface::function) != 0) return;
  std::optional<FunctionId> before;
  std::optional<FunctionId> after;
  for (std::size_t i = 0; i < chain.functions.size(); ++i) {
    if (plan.functions[chain.functions[i]].new_function) continue;
    if (i < position) before = chain.functions[i];
    if (i > position && !after) after = chain.functions[i];
  }
  const InterfaceId edge =
      iface_beside(new_function, after.value_or(before.value_or(0)), after ? before : std::nullopt);
  const InterfaceId inner = front[edge];
  const std::uint32_t old_segment = shadow.ifaces[inner].segment;
  const auto piece = static_cast<std::uint32_t>(shadow.segments.size());
  const auto outer = static_cast<InterfaceId>(shadow.ifaces.size());
  // eth0 faces the start of the chain.
  const std::vector<std::uint32_t>& own = host_of(new_function).attachments;
  shadow.ifaces.push_back({new_function, own[after ? 0 : 1], old_segment});
  shadow.ifaces.push_back({new_function, own[after ? 1 : 0], piece});
  shadow.ifaces[inner].segment = piece;
  std::ranges::replace(shadow.segments[old_segment].ifaces, inner, outer);
  for (auto& [address, iface] : shadow.segments[old_segment].stations) iface = iface == inner ? outer : iface;
  shadow.segments.push_back({shadow.segments[old_segment].network, false, false, {inner, outer + 1}});
  front[edge] = outer;
}

void ShadowSetup::check_commands() const {
  for (const std::vector<Command>* const commands : {&plan.changes, &plan.inspections}) {
    for (const Command& command : *commands) {
      if (is_machine(command.function) && !host_of(command.function).node_settings->machine->has_shell)
        throw InputError(command.place,
                         "this is typed at the machine's shell, and its 'vm' says that it has none");
      for (const std::filesystem::path& file : command.files)
        at_place(command.place, [&] { open_input(file); });
    }
  }
}

std::optional<FunctionId> ShadowSetup::function_at(std::uint32_t host) const {
  const auto found = std::ranges::find(hosts, host);
  return found == hosts.end() ? std::nullopt : std::optional(static_cast<FunctionId>(found - hosts.begin()));
}

bool ShadowSetup::owns(FunctionId function, IpAddress address) const {
  return std::ranges::any_of(host_of(function).attachments, [&](std::uint32_t index) {
    return std::ranges::count(layout.attachments[index].addresses[address.family()], address,
                              &Prefix::address) != 0;
  });
}

std::string ShadowSetup::name_of(InterfaceId iface) const {
  return host_of(shadow.ifaces[iface].function).name + ' ' +
         layout.attachments[shadow.ifaces[iface].attachment].name;
}

std::uint32_t ShadowSetup::mtu_of(std::uint32_t attachment) const {
  const std::uint32_t direction = layout.attachments[attachment].direction;
  return std::max(topology.shaping_at(direction).mtu.value_or(default_mtu),
                  topology.shaping_at(direction ^ 1U).mtu.value_or(default_mtu));
}

std::vector<Prefix> ShadowSetup::prefixes_of(const Placed<std::string>& name) const {
  const auto node = layout.host_by_name.find(name.value);
  const auto network = layout.network_by_name.find(name.value);
  std::vector<Prefix> prefixes;
  for (std::size_t family = 0; family < layout.families; ++family) {
    if (node == layout.host_by_name.end() && network != layout.network_by_name.end())
      std::ranges::copy(layout.destinations(layout.networks[network->second], family),
                        std::back_inserter(prefixes));
    for (const std::uint32_t index : node != layout.host_by_name.end()
                                         ? layout.hosts[node->second].attachments
                                         : std::vector<std::uint32_t>{}) {
      for (const Prefix& own : layout.attachments[index].addresses[family])
        prefixes.push_back(Prefix::host(own.address));
    }
  }
  if (!prefixes.empty()) return prefixes;
  if (!ip_address_in(name.value.substr(0, name.value.find('/')))) {
    std::vector<std::string> known = topology.nodes();
    for (const Network& each : layout.networks) known.push_back(each.name);
    throw InputError(name.place, no_such("node, link or address", name.value, known));
  }
  const Prefix given = at_place(name.place, [&] { return parse_prefix(name.value); });
  return {name.value.find('/') == std::string::npos ? Prefix::host(given.address) : given.subnet()};
}

std::vector<InterfaceId> ShadowSetup::route(std::uint32_t host, IpAddress destination) const {
  const std::size_t family = destination.family();
  const auto has = [&](std::uint32_t index, IpAddress address) {
    return std::ranges::count(layout.attachments[index].addresses[family], address, &Prefix::address) != 0;
  };
  std::vector<InterfaceId> ifaces;
  for (int hops = 0; hops < 64; ++hops) {
    std::optional<IpRoute> best;
    const auto consider = [&](const IpRoute& each) {
      if (each.to.address.v6 == destination.v6 && each.to.contains(destination) &&
          (!best || each.to.length >= best->to.length))
        best = each;
    };
    std::ranges::for_each(routes_[host], consider);
    for (const std::uint32_t out : layout.hosts[host].attachments) {
      if (has(out, destination)) return ifaces;
      for (const Prefix& own : layout.attachments[out].addresses[family]) consider({own, out, std::nullopt});
    }
    if (!best) break;
    const std::vector<std::uint32_t>& members =
        layout.networks[layout.attachments[best->out].network].attachments;
    const auto next = std::ranges::find_if(
        members, [&](std::uint32_t index) { return has(index, best->via.value_or(destination)); });
    if (next == members.end()) break;
    if (const auto iface = std::ranges::find(production.ifaces, *next, &FunctionInterface::attachment);
        iface != production.ifaces.end())
      ifaces.push_back(static_cast<InterfaceId>(iface - production.ifaces.begin()));
    host = layout.attachments[*next].node;
  }
  return ifaces;
}

MacAddress ShadowSetup::hardware_address(std::uint32_t attachment) const {
  const auto told = told_addresses_.find(attachment);
  return told != told_addresses_.end() ? told->second
                                       : planned_hardware_address(layout, layout.attachments[attachment]);
}

void ShadowSetup::set_hardware_address(std::uint32_t attachment, const MacAddress& address) {
  told_addresses_[attachment] = address;
  const auto iface = std::ranges::find(production.ifaces, attachment, &FunctionInterface::attachment);
  if (iface == production.ifaces.end() || !production.segments[iface->segment].is_lan) return;
  const auto number = static_cast<InterfaceId>(iface - production.ifaces.begin());
  production.segments[iface->segment].stations[address] = number;
  shadow.segments[iface->segment].stations[address] = front[number];
}

}  // namespace linksmith::shadow
