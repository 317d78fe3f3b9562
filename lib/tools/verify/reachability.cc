#include "tools/verify/reachability.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "io/probe/probe_frame.h"

namespace linksmith::verify {

Reachability::Reachability(const Topology& topology, const Layout& layout, const std::vector<Leg>& legs,
                           const std::vector<bool>& doubtful, bool dynamic)
    : topology_(topology),
      layout_(layout),
      legs_(legs),
      doubtful_(doubtful),
      computed_(dynamic || topology.routing == Routing::computed || topology.routing == Routing::session) {}

std::uint64_t Reachability::cost_of_leaving(std::uint32_t attachment) const {
  const std::uint32_t direction = layout_.attachments[attachment].direction;
  return topology_.links[direction / 2].costs[direction % 2];
}

void Reachability::find_costs(std::uint32_t network) {
  host_costs_.assign(layout_.hosts.size(), unbounded);
  network_costs_.assign(layout_.networks.size(), unbounded);
  gateways_.assign(layout_.networks.size(), {});
  std::set<std::pair<std::uint64_t, std::uint32_t>> open;  // hosts by cost
  const auto reach = [&](std::uint32_t reached, std::uint64_t cost) {
    network_costs_[reached] = cost;
    for (const std::uint32_t attachment : layout_.networks[reached].attachments)
      open.emplace(cost + cost_of_leaving(attachment), layout_.attachments[attachment].node);
  };
  for (reach(network, 0); !open.empty();) {
    const auto [cost, host] = open.extract(open.begin()).value();
    if (host_costs_[host] != unbounded) continue;
    host_costs_[host] = cost;
    for (const std::uint32_t index : layout_.hosts[host].attachments) {
      const Attachment& attachment = layout_.attachments[index];
      // A NAT lets nothing in from its outside.
      if (attachment.outside || network_costs_[attachment.network] < cost) continue;
      if (network_costs_[attachment.network] == unbounded) reach(attachment.network, cost);
      gateways_[attachment.network].push_back(index);
    }
  }
}

std::vector<Reachability::Hop> Reachability::hops_from(std::uint32_t host) const {
  const Attachment& target = layout_.attachments[target_];
  std::vector<Hop> hops;
  for (const std::uint32_t out : layout_.hosts[host].attachments) {
    if (layout_.attachments[out].network == target.network) hops = {{out, target_}};
  }
  const bool is_neighbour = !hops.empty();
  for (const std::uint32_t out :
       computed_ && !is_neighbour ? layout_.hosts[host].attachments : std::vector<std::uint32_t>{}) {
    const std::uint32_t network = layout_.attachments[out].network;
    if (network_costs_[network] == unbounded ||
        network_costs_[network] + cost_of_leaving(out) != host_costs_[host])
      continue;
    for (const std::uint32_t gateway : gateways_[network]) hops.emplace_back(out, gateway);
  }
  // An explicit route overrides any route that is not more specific.
  const std::optional<Prefix>& subnet = layout_.networks[target.network].subnets[0];
  unsigned length = hops.empty() ? 0 : subnet ? subnet->length : 32;
  for (const IpRoute& route : layout_.hosts[host].given_routes) {
    if (route.to.address.v6 || route.to.length < length || !route.to.contains(target.address(0))) continue;
    length = route.to.length;
    hops.clear();
    for (const std::uint32_t other : layout_.networks[layout_.attachments[route.out].network].attachments) {
      if (std::ranges::count(layout_.attachments[other].addresses[0], route.via.value_or(target.address(0)),
                             &Prefix::address) != 0)
        hops = {{route.out, other}};
    }
  }
  return hops;
}

// A host that is visited twice is in a routing loop, and so keeps `no_route`.
// NOLINTNEXTLINE(misc-no-recursion): once for each host
const ExpectedRoute& Reachability::expected_route_of(std::uint32_t host) {
  if (visited_[host]) return expected_routes_[host];
  visited_[host] = true;
  const Attachment& target = layout_.attachments[target_];
  std::optional<ExpectedRoute> worst;
  for (const auto& [out, in] : hops_from(host)) {
    const Attachment& next = layout_.attachments[in];
    const ExpectedRoute& further = expected_route_of(next.node);
    const bool barred = next.outside && next.node != target.node;
    ExpectedRoute own{barred ? ExpectedRoute::Kind::no_route : further.kind,
                      further.survival,
                      further.seconds,
                      {layout_.attachments[out].direction},
                      next.node};
    if (topology_.links[next.direction / 2].in_lan) own.legs.push_back(next.direction + 1);
    for (const std::uint32_t index : own.legs) {
      const Leg& leg = legs_[index];
      own.survival *= 1 - leg.loss();
      own.seconds +=
          to_seconds(leg.shaping().delay) + 4 * leg.jitter() + leg.bits_in(shortest_probe) / leg.rate;
      if (doubtful_[index]) own.kind = std::min(own.kind, ExpectedRoute::Kind::unsure);
    }
    if (!worst) worst = own;
    if (worst->kind != own.kind) worst->kind = ExpectedRoute::Kind::unsure;
    worst->survival = std::min(worst->survival, own.survival);
    worst->seconds = std::max(worst->seconds, own.seconds);
  }
  return expected_routes_[host] = worst.value_or(ExpectedRoute{});
}

std::vector<ExpectedRoute> Reachability::towards(std::uint32_t attachment) {
  const Attachment& target = layout_.attachments[target_ = attachment];
  find_costs(target.network);
  expected_routes_.assign(layout_.hosts.size(), {});
  visited_.assign(layout_.hosts.size(), false);
  expected_routes_[target.node].kind = ExpectedRoute::Kind::sure;
  visited_[target.node] = true;
  // Visit the nearest hosts first, or the recursion would overflow the stack on a long chain of routers.
  std::vector<std::uint32_t> order(expected_routes_.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t host) { return host_costs_[host]; });
  for (const std::uint32_t host : order) expected_route_of(host);
  // A NAT answers for its own inner addresses too.
  const bool is_nat = std::ranges::any_of(layout_.hosts[target.node].attachments, [&](std::uint32_t index) {
    return layout_.attachments[index].outside;
  });
  for (std::uint32_t host = 0; host < expected_routes_.size(); ++host) {
    if (host_costs_[host] == unbounded && !is_nat &&
        expected_routes_[host].kind == ExpectedRoute::Kind::no_route)
      expected_routes_[host].kind = ExpectedRoute::Kind::forbidden;
  }
  return std::move(expected_routes_);
}

}  // namespace linksmith::verify
