// The IP view of a topology: each node's interfaces, their addresses, and the user's static routes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/topology/topology.h"

namespace linksmith::inline topology {

// A node's interface on a link or a LAN. Arrays are indexed by IpAddress::family().
struct Attachment {
  std::uint32_t node;
  std::uint32_t network;
  std::uint32_t direction;  // egress direction; indexes Topology::directions()
  std::string name;         // "eth0" for a node's first interface
  std::array<std::vector<Prefix>, 2> addresses{};
  bool outside = false;  // whether this is a NAT's outside interface

  std::vector<std::string> address_texts() const;
  IpAddress address(std::size_t family) const { return addresses[family].front().address; }
};

// A link or a LAN.
struct Network {
  std::string name;
  std::vector<std::uint32_t> attachments{};
  // Unset if the addresses do not form a subnet of their own; each address then needs a host route.
  std::array<std::optional<Prefix>, 2> subnets{};
};

struct IpRoute {
  Prefix to;
  std::uint32_t out;  // egress interface; indexes Layout::attachments
  std::optional<IpAddress> via;

  bool operator==(const IpRoute&) const = default;
};

struct Layout {
  struct Host {
    std::string name;
    const Node* node_settings = nullptr;
    std::vector<std::uint32_t> attachments{};
    std::vector<IpRoute> given_routes{};
  };

  // The prefixes that cover a network's addresses of one family: its subnet, or else a host prefix for each.
  std::vector<Prefix> destinations(const Network& network, std::size_t family) const;

  std::vector<Host> hosts;  // in the order of Topology::nodes()
  std::map<std::string, std::uint32_t, std::less<>> host_by_name;
  std::vector<Network> networks;
  std::map<std::string, std::uint32_t, std::less<>> network_by_name;
  std::vector<Attachment> attachments;
  std::size_t families = 1;  // 2 with IPv6
  std::vector<std::string> notes;
};

// The result points into `topology`. Throws an InputError, with the source location, for an invalid address,
// route or NAT.
Layout lay_out(const Topology& topology);

}  // namespace linksmith::inline topology
