#include "runtime/lab/paths.h"

#include <fmt/format.h>
#include <idn2.h>

#include <algorithm>
#include <map>
#include <queue>

#include "link/memory_need.h"

namespace linksmith::inline lab {
namespace {

constexpr std::uint32_t no_attachment = ~0U;

// Hosts and networks are the vertices, hosts first, and attachments are the edges. Leaving a host has a cost.
struct Tree {
  std::vector<std::uint32_t> edges;  // by vertex: the edge that leads towards the root
  std::vector<std::uint32_t> order;  // the vertices that were reached, nearest first
};

// Dijkstra's algorithm. Paths lead away from the root if the root is a host, and towards it if it is a
// network. No path enters a NAT from the outside.
Tree search(const Topology& topology, const Layout& layout, std::uint32_t root) {
  const auto hosts = static_cast<std::uint32_t>(layout.hosts.size());
  const bool outward = root < hosts;
  Tree tree{std::vector(hosts + layout.networks.size(), no_attachment), {}};
  std::vector<std::uint64_t> costs(tree.edges.size(), unbounded);
  using Entry = std::pair<std::uint64_t, std::uint32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
  for (open.emplace(costs[root] = 0, root); !open.empty();) {
    const auto [cost, vertex] = open.top();
    open.pop();
    if (cost != costs[vertex]) continue;
    tree.order.push_back(vertex);
    const bool at_host = vertex < hosts;
    if (outward && at_host && vertex != root && layout.attachments[tree.edges[vertex]].outside) continue;
    for (const std::uint32_t edge :
         at_host ? layout.hosts[vertex].attachments : layout.networks[vertex - hosts].attachments) {
      const Attachment& attachment = layout.attachments[edge];
      if (!outward && at_host && attachment.outside) continue;
      const std::uint32_t next = at_host ? hosts + attachment.network : attachment.node;
      const std::uint64_t further =
          cost +
          (at_host == outward ? topology.links[attachment.direction / 2].costs[attachment.direction % 2] : 0);
      if (further >= costs[next]) continue;
      tree.edges[next] = edge;
      open.emplace(costs[next] = further, next);
    }
  }
  return tree;
}

// By host: whether the host has a single interface, on a network with exactly one router.
std::vector<bool> hosts_with_one_gateway(const Layout& layout) {
  const auto is_routers = [&](std::uint32_t index) {
    return layout.hosts[layout.attachments[index].node].attachments.size() > 1;
  };
  std::vector<bool> has_one(layout.hosts.size());
  for (const Network& network : layout.networks) {
    if (std::ranges::count_if(network.attachments, is_routers) != 1) continue;
    for (const std::uint32_t index : network.attachments)
      has_one[layout.attachments[index].node] = !is_routers(index);
  }
  return has_one;
}

// Adds a route to `network` for each host that is not on it. A host with one gateway needs only one route per
// address family, which later becomes its default route.
void route_to(const Topology& topology, const Layout& layout, std::uint32_t network,
              const std::vector<bool>& has_one_gateway, std::vector<std::vector<IpRoute>>& routes) {
  const auto hosts = static_cast<std::uint32_t>(layout.hosts.size());
  const Tree tree = search(topology, layout, hosts + network);
  std::vector<bool> is_member(hosts);
  for (const std::uint32_t index : layout.networks[network].attachments)
    is_member[layout.attachments[index].node] = true;
  for (std::size_t family = 0; family < layout.families; ++family) {
    const std::vector<Prefix> destinations = layout.destinations(layout.networks[network], family);
    for (const std::uint32_t host : tree.order) {
      if (host >= hosts || is_member[host]) continue;
      std::vector<IpRoute>& own = routes[host];
      if (has_one_gateway[host] && !own.empty() && own.back().via && own.back().via->family() >= family)
        continue;
      const std::uint32_t out = tree.edges[host];
      const IpAddress via =
          layout.attachments[tree.edges[hosts + layout.attachments[out].network]].address(family);
      for (const Prefix& to : destinations) own.push_back({to, out, via});
    }
  }
}

// Replaces the routes by a default route if all share one gateway. Not for routers, where default routes
// could make packets for unknown addresses loop.
void use_default_routes(std::vector<IpRoute>& routes) {
  for (const bool v6 : {false, true}) {
    const auto is_remote = [v6](const IpRoute& route) { return route.via && route.via->v6 == v6; };
    const auto first = std::ranges::find_if(routes, is_remote);
    if (first == routes.end() || std::ranges::any_of(routes, [&](const IpRoute& route) {
          return is_remote(route) && route.via != first->via;
        }))
      continue;
    const IpRoute all{{{v6}}, first->out, first->via};
    std::erase_if(routes, is_remote);
    routes.push_back(all);
  }
}

// A path's bottleneck rate in each direction, its RTT and its largest queue.
struct Span {
  std::array<std::uint64_t, 2> rates{fastest_lab_rate.bits_per_second, fastest_lab_rate.bits_per_second};
  Duration round_trip{};
  std::uint64_t queue_bytes = 0;

  void add(std::span<const Capacity> capacities, std::uint32_t direction) {
    for (const std::uint32_t way : {0U, 1U}) {
      const Capacity& capacity = capacities[direction ^ way];
      rates[way] = std::min(rates[way], capacity.rate.bits_per_second);
      round_trip += capacity.delay;
      queue_bytes = std::max(queue_bytes, capacity.queue_bytes);
    }
  }
};

}  // namespace

std::vector<std::vector<IpRoute>> routes_of(const Topology& topology, const Layout& layout) {
  std::vector<std::vector<IpRoute>> routes(layout.hosts.size());
  for (std::uint32_t out = 0; out < layout.attachments.size(); ++out) {
    const Attachment& attachment = layout.attachments[out];
    const Network& network = layout.networks[attachment.network];
    for (std::size_t family = 0; family < layout.families; ++family) {
      for (const Prefix& to :
           network.subnets[family] ? std::vector<Prefix>{} : layout.destinations(network, family)) {
        if (std::ranges::count(attachment.addresses[family], to) == 0)
          routes[attachment.node].push_back({to, out, std::nullopt});
      }
    }
  }
  const bool computed = topology.routing == Routing::computed || topology.routing == Routing::session;
  const std::vector<bool> has_one_gateway = hosts_with_one_gateway(layout);
  for (std::uint32_t network = 0; computed && network < layout.networks.size(); ++network)
    route_to(topology, layout, network, has_one_gateway, routes);
  for (std::size_t host = 0; host < routes.size(); ++host) {
    if (layout.hosts[host].attachments.size() == 1) use_default_routes(routes[host]);
    std::ranges::copy(layout.hosts[host].given_routes, std::back_inserter(routes[host]));
  }
  return routes;
}

std::vector<const Attachment*> nearest_attachments(const Topology& topology, const Layout& layout,
                                                   std::uint32_t from) {
  const Tree tree = search(topology, layout, from);
  std::vector<const Attachment*> nearest(layout.hosts.size());
  for (std::size_t host = 0; host < nearest.size(); ++host) {
    const std::vector<std::uint32_t>& own = layout.hosts[host].attachments;
    if (!own.empty())
      nearest[host] = &layout.attachments[tree.edges[host] == no_attachment ? own.front() : tree.edges[host]];
  }
  return nearest;
}

namespace {

// Programs such as ping look a name up by its IDNA form. Returns that form with a leading space, or "".
std::string ascii_alias_of(const std::string& name) {
  char* alias = nullptr;
  if (std::ranges::all_of(name, isascii) || idn2_to_ascii_8z(name.c_str(), &alias, IDN2_NFC_INPUT) != IDN2_OK)
    return "";
  const std::unique_ptr<char, decltype(&idn2_free)> owned(alias, idn2_free);
  return fmt::format(" {}", alias);
}

}  // namespace

std::string hosts_file(const Topology& topology, const Layout& layout, std::uint32_t host) {
  std::string text = "127.0.0.1 localhost\n::1 localhost ip6-localhost\n";
  // A reverse lookup returns the first name on the first line that has the address.
  const auto add = [&](IpAddress address, const std::string& name) {
    if (name.find('#') == std::string::npos)
      text += fmt::format("{} {}{}\n", to_text(address), name, ascii_alias_of(name));
  };
  std::vector<const Attachment*> nearest = nearest_attachments(topology, layout, host);
  if (nearest[host] == nullptr) add(*ip_address_in("127.0.1.1"), layout.hosts[host].name);
  std::map<IpAddress, std::size_t> host_at;
  for (const Attachment* const attachment : nearest) {
    if (attachment != nullptr) host_at.emplace(attachment->address(0), attachment->node);
  }
  for (const Attachment* const nat : nearest) {
    const Node* const node =
        nat != nullptr && nat->outside && nat->node != host ? layout.hosts[nat->node].node_settings : nullptr;
    if (node == nullptr || !node->dmz) continue;
    if (const auto behind = host_at.extract(*node->dmz)) {
      add(nat->address(0), layout.hosts[behind.mapped()].name);
      nearest[behind.mapped()] = nullptr;
    }
  }
  for (std::size_t family = 0; family < layout.families; ++family) {
    for (const Attachment* const attachment : nearest) {
      if (attachment != nullptr) add(attachment->address(family), layout.hosts[attachment->node].name);
    }
    for (const Attachment& attachment : layout.attachments) {
      const std::string name =
          layout.hosts[attachment.node].name + '-' + layout.networks[attachment.network].name;
      if (!layout.host_by_name.contains(name)) add(attachment.address(family), name);
    }
  }
  return text;
}

Capacity::Capacity(const DirectionSettings& settings) {
  const WorstCase worst_case(settings);
  rate =
      worst_case.top_rate().limited() ? std::min(worst_case.top_rate(), fastest_lab_rate) : fastest_lab_rate;
  delay = worst_case.longest_latency();
  const QueueSize queue = settings.shaping.queue_at(rate);
  queue_bytes = queue.amount * (queue.unit == QueueSize::Unit::packets ? settings.largest_mtu() : 1);
}

std::vector<std::uint64_t> tcp_buffer_sizes(const Topology& topology, const Layout& layout,
                                            std::span<const Capacity> capacities) {
  const auto hosts = static_cast<std::uint32_t>(layout.hosts.size());
  std::vector<std::uint64_t> sizes(hosts);
  for (std::uint32_t from = 0; from < hosts; ++from) {
    const Tree tree = search(topology, layout, from);
    std::vector<Span> spans(tree.edges.size());
    for (const std::uint32_t vertex : std::span(tree.order).subspan(1)) {
      const Attachment& edge = layout.attachments[tree.edges[vertex]];
      Span& span = spans[vertex] = spans[vertex < hosts ? hosts + edge.network : edge.node];
      if (vertex >= hosts) {
        span.add(capacities, edge.direction);
        continue;
      }
      if (topology.links[edge.direction / 2].in_lan) span.add(capacities, edge.direction + 1);
      // Four times the BDP plus the queue: the kernel charges about two bytes per byte of data, and the
      // window must stay open during loss recovery.
      const std::uint64_t size =
          4 * (bytes_in({std::ranges::max(span.rates)}, span.round_trip) + span.queue_bytes);
      for (const std::uint32_t end : {from, vertex})
        sizes[end] = std::max(sizes[end], std::min(size, gibibyte));
    }
  }
  return sizes;
}

}  // namespace linksmith::inline lab
