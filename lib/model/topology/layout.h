// A topology as its hosts see it: each node's interfaces with their addresses, and the routes that were
// given.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/topology/topology.h"

namespace linksmith::inline topology {

// A node's interface on a link or a LAN. Arrays are by IpAddress::family().
struct Attachment {
  std::uint32_t node;
  std::uint32_t network;
  std::uint32_t direction;  // that leaves the node, in Topology::directions()
  std::string name;         // "eth0" for a node's first
  std::array<std::vector<Prefix>, 2> addresses{};
  bool outside = false;  // of a NAT

  std::vector<std::string> address_texts() const;
  IpAddress address(std::size_t family) const { return addresses[family].front().address; }
};

// A link or a LAN.
struct Network {
  std::string name;
  std::vector<std::uint32_t> attachments{};
  // Nothing where the addresses share no subnet of their own; each is then reached by itself.
  std::array<std::optional<Prefix>, 2> subnets{};
};

struct IpRoute {
  Prefix to;
  std::uint32_t out;  // the attachment
  std::optional<IpAddress> via;

  bool operator==(const IpRoute&) const = default;
};

struct Layout {
  struct Host {
    std::string name;
    const Node* described = nullptr;
    std::vector<std::uint32_t> attachments{};
    std::vector<IpRoute> given_routes{};
  };

  // What must be routed to reach all of a network's addresses of one family.
  std::vector<Prefix> destinations(const Network& network, std::size_t family) const;

  std::vector<Host> hosts;  // in the order of Topology::nodes()
  std::map<std::string, std::uint32_t, std::less<>> host_by_name;
  std::vector<Network> networks;
  std::map<std::string, std::uint32_t, std::less<>> network_by_name;
  std::vector<Attachment> attachments;
  std::size_t families = 1;  // 2 with IPv6
  std::vector<std::string> notes;
};

// It points into `topology`. Throws an InputError, with the place, for an address, a route or a NAT that
// cannot be.
Layout lay_out(const Topology& topology);

}  // namespace linksmith::inline topology
