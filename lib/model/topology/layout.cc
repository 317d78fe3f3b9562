#include "model/topology/layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <span>

#include "core/spelling.h"
#include "model/topology/addressing.h"

namespace linksmith::inline topology {
namespace {

void attach_nodes(const Topology& topology, Layout& layout) {
  for (const std::string& name : topology.nodes()) {
    layout.host_by_name.emplace(name, layout.hosts.size());
    layout.hosts.push_back({name});
  }
  for (const Node& node : topology.node_settings)
    layout.hosts[layout.host_by_name.at(node.name)].node_settings = &node;
  for (std::uint32_t i = 0; i < topology.links.size(); ++i) {
    const Link& link = topology.links[i];
    if (layout.network_by_name.emplace(link.name, layout.networks.size()).second)
      layout.networks.push_back({link.name});
    for (std::uint32_t side = 0; side < link.node_count(); ++side) {
      const std::uint32_t node = layout.host_by_name.at(link.nodes[side]);
      const auto index = static_cast<std::uint32_t>(layout.attachments.size());
      std::vector<std::uint32_t>& own = layout.hosts[node].attachments;
      layout.attachments.push_back({node, static_cast<std::uint32_t>(layout.networks.size() - 1),
                                    2 * i + side, fmt::format("eth{}", own.size())});
      own.push_back(index);
      layout.networks.back().attachments.push_back(index);
    }
  }
}

// Uses binary search, since a host's attachments are sorted by network index.
std::optional<std::uint32_t> attachment_of(const Layout& layout, const Layout::Host& host,
                                           std::uint32_t network) {
  const auto network_of = [&](std::uint32_t index) { return layout.attachments[index].network; };
  const auto found = std::ranges::lower_bound(host.attachments, network, {}, network_of);
  return found != host.attachments.end() && network_of(*found) == network ? std::optional(*found)
                                                                          : std::nullopt;
}

// An empty `network` selects the host's only interface.
std::uint32_t attachment_on(const Topology& topology, const Layout& layout, const Layout::Host& host,
                            const std::string& network, const Place& place, std::string_view example) {
  std::vector<std::uint32_t> present = host.attachments;
  std::erase_if(present, [&](std::uint32_t index) {
    return topology.links[layout.attachments[index].direction / 2].is_removed;
  });
  if (network.empty() && present.size() == 1) return present[0];
  if (const auto named = layout.network_by_name.find(network); named != layout.network_by_name.end()) {
    if (const std::optional<std::uint32_t> index = attachment_of(layout, host, named->second)) return *index;
  }
  std::vector<std::string> names;
  names.reserve(present.size());
  for (const std::uint32_t index : present)
    names.push_back(layout.networks[layout.attachments[index].network].name);
  if (names.empty()) throw InputError(place, fmt::format("'{}' is on no link or LAN", host.name));
  throw InputError(
      place,
      fmt::format("{}'{}' is on {}; name one of these, as in '{}'",
                  network.empty() ? "" : fmt::format("'{}' is not a link or LAN of the node: ", network),
                  host.name, fmt::join(names, ", "), fmt::format(fmt::runtime(example), names.back())));
}

std::vector<Prefix> route_destinations(const Layout& layout, const GivenRoute& route, std::size_t family) {
  std::vector<Prefix> prefixes;
  if (const auto node = layout.host_by_name.find(route.to); node != layout.host_by_name.end()) {
    for (const std::uint32_t index : layout.hosts[node->second].attachments)
      prefixes.push_back(Prefix::host(layout.attachments[index].address(family)));
    return prefixes;
  }
  if (const auto network = layout.network_by_name.find(route.to); network != layout.network_by_name.end())
    return layout.destinations(layout.networks[network->second], family);
  if (route.to == "default") return {{{family == 1}}};
  if (!ip_address_in(route.to.substr(0, route.to.find('/')))) {
    std::vector<std::string> known{"default"};
    for (const Layout::Host& host : layout.hosts) known.push_back(host.name);
    for (const Network& network : layout.networks) known.push_back(network.name);
    throw InputError(no_such("node, link or prefix", route.to, known));
  }
  const Prefix given = parse_prefix(route.to);
  if (given.address.family() == family)
    prefixes.push_back(route.to.find('/') == std::string::npos ? Prefix::host(given.address)
                                                               : given.subnet());
  return prefixes;
}

// Returns the route's egress interface and next-hop address, or nullopt if `via` is of the other family.
std::optional<IpRoute> next_hop(const Layout& layout, const Layout::Host& host, const GivenRoute& route,
                                std::size_t family) {
  const std::optional<IpAddress> address = ip_address_in(route.via);
  if (address && address->family() != family) return std::nullopt;
  const auto named = layout.host_by_name.find(route.via);
  if (named != layout.host_by_name.end() && &layout.hosts[named->second] != &host) {
    const Layout::Host& peer = layout.hosts[named->second];
    for (const std::uint32_t index :
         (peer.attachments.size() < host.attachments.size() ? peer : host).attachments) {
      const std::optional<std::uint32_t> out = attachment_of(layout, host, layout.attachments[index].network);
      const std::optional<std::uint32_t> in = attachment_of(layout, peer, layout.attachments[index].network);
      if (out && in) return IpRoute{{}, *out, layout.attachments[*in].address(family)};
    }
  }
  for (const std::uint32_t out : address ? std::span(host.attachments) : std::span<const std::uint32_t>()) {
    const Network& network = layout.networks[layout.attachments[out].network];
    const auto has_it = [&](std::uint32_t other) {
      return other != out && layout.attachments[other].address(family) == address;
    };
    if (network.subnets[family] ? network.subnets[family]->contains(*address)
                                : std::ranges::any_of(network.attachments, has_it))
      return IpRoute{{}, out, address};
  }
  throw InputError(
      fmt::format("'{}' cannot be a next hop of '{}': they share no link or LAN", route.via, host.name));
}

void resolve_route(const Layout& layout, Layout::Host& host, const GivenRoute& route) {
  const std::size_t before = host.given_routes.size();
  for (std::size_t family = 0; family < layout.families; ++family) {
    const std::optional<IpRoute> hop = next_hop(layout, host, route, family);
    for (const Prefix& to : route_destinations(layout, route, family)) {
      if (hop) host.given_routes.push_back({to, hop->out, hop->via});
    }
  }
  if (host.given_routes.size() == before)
    throw InputError(fmt::format("no address of '{}' can be reached via '{}'; IPv6 needs 'ipv6: true'",
                                 route.to, route.via));
}

}  // namespace

std::vector<std::string> Attachment::address_texts() const {
  std::vector<std::string> texts;
  for (const std::vector<Prefix>& family : addresses) {
    for (const Prefix& prefix : family) texts.push_back(to_text(prefix));
  }
  return texts;
}

std::vector<Prefix> Layout::destinations(const Network& network, std::size_t family) const {
  if (network.subnets[family]) return {*network.subnets[family]};
  std::vector<Prefix> each;
  for (const std::uint32_t index : network.attachments)
    std::ranges::copy(attachments[index].addresses[family], std::back_inserter(each));
  return each;
}

Layout lay_out(const Topology& topology) {
  Layout layout;
  attach_nodes(topology, layout);
  std::multimap<std::uint32_t, const GivenAddress*> given;
  for (const Node& node : topology.node_settings) {
    const Layout::Host& host = layout.hosts[layout.host_by_name.at(node.name)];
    for (const GivenAddress& address : node.addresses)
      given.emplace(
          attachment_on(topology, layout, host, address.link, address.place, "addresses: {{{}: ...}}"),
          &address);
    if (!node.nat) continue;
    layout.attachments[attachment_on(topology, layout, host, node.nat->value, node.nat->place, "nat: {}")]
        .outside = true;
    if (host.attachments.size() < 2)
      throw InputError(node.nat->place, "a NAT needs a link on its inside too");
  }
  assign_addresses(topology, given, layout);
  for (const Node& node : topology.node_settings) {
    for (const GivenRoute& route : node.routes)
      at_place(route.place,
               [&] { resolve_route(layout, layout.hosts[layout.host_by_name.at(node.name)], route); });
  }
  return layout;
}

}  // namespace linksmith::inline topology
