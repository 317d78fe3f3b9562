#include "runtime/lab/lab_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/decimal_value.h"
#include "core/draw.h"
#include "io/port/hub.h"

namespace linksmith::inline lab {
namespace {

bool has_port(const Topology& topology, const Attachment& attachment) {
  return topology.links[attachment.direction / 2].ports[attachment.direction % 2].has_value();
}

bool has_no_ports(const Topology& topology, const Layout& layout, const Layout::Host& host) {
  const auto is_ported = [&](std::uint32_t index) { return has_port(topology, layout.attachments[index]); };
  const auto with = std::ranges::find_if(host.attachments, is_ported);
  if (const Node* const node = host.node_settings;
      node != nullptr && node->machine &&
      node->machine->is_already_running() != (with != host.attachments.end())) {
    throw InputError(
        node->machine->place,
        fmt::format(
            fmt::runtime(node->machine->is_already_running()
                             ? "'{}' runs already, so each of its links needs the port that leads to it"
                             : "'{}' has a port, so linksmith does not start it; name its 'qmp' socket"),
            host.name));
  }
  if (with == host.attachments.end()) return true;
  if (const auto without = std::ranges::find_if_not(host.attachments, is_ported);
      without != host.attachments.end()) {
    const Link& link = topology.links[layout.attachments[*without].direction / 2];
    throw InputError(
        link.place,
        fmt::format("'{}' has no port on '{}', but has one on '{}'; a node is outside, with a port for "
                    "each link, or is a namespace, with none",
                    host.name, link.name, layout.networks[layout.attachments[*with].network].name));
  }
  if (const Node* const node = host.node_settings;
      node != nullptr &&
      (node->nat || !node->sysctls.empty() || !node->start.empty() || node->ready || !node->routes.empty())) {
    throw InputError(
        node->place,
        fmt::format("'{}' has a port, so linksmith does not make it, and cannot give it commands, "
                    "sysctls, routes or a NAT",
                    host.name));
  }
  return false;
}

// All namespaces share one limit on the kernel's neighbour table, but permanent entries do not count.
void plan_neighbours(LabPlan& plan) {
  constexpr std::size_t largest_told_lan = 256;
  std::uint64_t limit = 1024;
  std::ifstream("/proc/sys/net/ipv4/neigh/default/gc_thresh3") >> limit;
  std::uint64_t learnt = 0;
  for (const Network& network : plan.layout.networks) {
    const Link& link = plan.topology.links[plan.layout.attachments[network.attachments[0]].direction / 2];
    const std::size_t members = network.attachments.size();
    const std::uint64_t pairs = members * (members - 1);
    const bool crowded = learnt + pairs > limit / 2;
    plan.knows_neighbours.push_back(!link.in_lan || (crowded && members <= largest_told_lan));
    if (plan.knows_neighbours.back()) continue;
    learnt += pairs;
    if (!crowded) continue;
    plan.warnings.push_back(fmt::format(
        "{}: this machine keeps {} neighbours in all, and the members of '{}' need {} to all reach each "
        "other; if "
        "they must, run 'sudo sysctl net.ipv4.neigh.default.gc_thresh3={}', and the same for ipv6",
        link.place.text, limit, link.name, pairs, 2 * learnt));
  }
}

void check_host_names(LabPlan& plan) {
  std::map<std::string, std::string> names{{"localhost", "the loopback address"}};
  for (const Layout::Host& host : plan.layout.hosts) {
    const auto [other, is_new] = names.emplace(lowered(host.name), fmt::format("'{}'", host.name));
    if (!is_new)
      plan.warnings.push_back(
          fmt::format("as a host name, '{}' cannot be told from {}", host.name, other->second));
    if (host.name.find('#') != std::string::npos ||
        host.name.find_first_not_of("0123456789.") == std::string::npos)
      plan.warnings.push_back(
          fmt::format("'{}' cannot be looked up as a host name; use its address", host.name));
  }
}

}  // namespace

bool needs_lab(const Topology& topology) {
  return std::ranges::count(topology.node_settings, true, &Node::alone) != 0 ||
         std::ranges::any_of(topology.links, [](const Link& link) {
           return !link.ports[0] || (!link.in_lan && !link.ports[1]);
         });
}

void check_lab(const Topology& topology, const Layout& layout, std::span<const InterfaceMtu> mtus) {
  std::vector<bool> is_made;
  is_made.reserve(layout.hosts.size());
  for (const Layout::Host& host : layout.hosts) is_made.push_back(has_no_ports(topology, layout, host));
  for (const TrafficSource& source : topology.traffic) {
    for (const std::string& end : {source.from, source.to}) {
      const std::uint32_t host = layout.host_by_name.at(end);
      const Node* const node = layout.hosts[host].node_settings;
      if (is_made[host] && (node == nullptr || !node->machine)) continue;
      throw InputError(source.place, fmt::format("'{}' {}, so linksmith cannot send or take in traffic there",
                                                 end, is_made[host] ? "is a virtual machine" : "has a port"));
    }
  }
  constexpr std::uint32_t least_ipv6_mtu = 1280;
  for (const Attachment& attachment : layout.attachments) {
    if (layout.families == 1 || !is_made[attachment.node] ||
        mtus[attachment.direction].first >= least_ipv6_mtu)
      continue;
    throw InputError(topology.links[attachment.direction / 2].place,
                     fmt::format("IPv6 needs an mtu of at least {}", least_ipv6_mtu));
  }
}

LabPlan::LabPlan(Topology its_topology, std::vector<InterfaceMtu> its_mtus, std::filesystem::path its_logs,
                 std::optional<NodeSubset> its_subset)
    : topology(std::move(its_topology)),
      mtus(std::move(its_mtus)),
      logs(std::move(its_logs)),
      subset(std::move(its_subset)) {
  check_lab(topology, layout, mtus);
  for (std::uint32_t index = 0; index < layout.hosts.size(); ++index) {
    const Layout::Host& host = layout.hosts[index];
    const bool is_made =
        has_no_ports(topology, layout, host) && (!subset || subset->nodes.contains(host.name));
    const bool is_machine = host.node_settings != nullptr && host.node_settings->machine;
    is_namespace.push_back(is_made && !is_machine);
    if (is_clone(index))
      machines.emplace(index, subset->clones.at(host.name));
    else if (is_made && is_machine)
      machines.emplace(index, qemu_command(*this, index));
  }
  if (!needs_lab(topology)) return;
  plan_neighbours(*this);
  check_host_names(*this);
  const auto is_router = [](const Layout::Host& host) { return host.attachments.size() > 1; };
  const auto may_route = [](const Node& node) { return !node.routes.empty() || !node.start.empty(); };
  if (topology.routing == Routing::none && std::ranges::any_of(layout.hosts, is_router) &&
      std::ranges::none_of(topology.node_settings, may_route))
    warnings.emplace_back(
        "there are no routes, so nodes reach only their neighbours; for routes, add '$ns rtproto Static' to "
        "a script, or 'routing: static' to YAML");
}

// Derived from the names, so the MAC is the same in every run but differs from those of a connected lab.
MacAddress planned_hardware_address(const Layout& layout, const Attachment& attachment) {
  const std::uint64_t bits =
      DrawStream(0, {layout.hosts[attachment.node].name, layout.networks[attachment.network].name}).at(1);
  MacAddress address{0x02};
  for (std::size_t i = 1; i < address.size(); ++i) address[i] = static_cast<std::uint8_t>(bits >> (8 * i));
  return address;
}

std::vector<const Node*> LabPlan::logged() const {
  std::vector<const Node*> nodes;
  for (const Node& node : topology.node_settings) {
    if (makes(layout.host_by_name.at(node.name)) && (!node.start.empty() || node.machine))
      nodes.push_back(&node);
  }
  return nodes;
}

std::vector<std::uint32_t> LabPlan::most_merged() const {
  std::vector<std::uint32_t> most(mtus.size(), 1);
  for (const Attachment& attachment : layout.attachments) {
    const Layout::Host& host = layout.hosts[attachment.node];
    if (host.node_settings != nullptr && (!host.node_settings->gro || host.node_settings->machine)) continue;
    // A router would have to segment a merged packet that exceeds its interface's GSO limit.
    const std::uint32_t mtu = mtus[attachment.direction].most;
    most[attachment.direction] = host.attachments.size() > 1 ? Hub::most_segments(mtu) : 0xffff / mtu;
  }
  return most;
}

}  // namespace linksmith::inline lab
