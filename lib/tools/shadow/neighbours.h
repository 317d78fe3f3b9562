// MAC addresses at the boundary of the shadow. The shadow's outside links have no hosts on them, so this
// class answers ARP and neighbour discovery for the hosts that are there in production.
#pragma once

#include "tools/shadow/shadow_setup.h"

namespace linksmith::shadow {

// An `edge` is a function's interface, numbered as in production, on a link or LAN that has an untested node.
class Neighbours {
 public:
  explicit Neighbours(const ShadowSetup& setup) : setup_(setup) {}

  // Learns MAC addresses from a frame that reached a function in production.
  void learn(InterfaceId edge, Bytes frame);
  // Answers ARP or neighbour discovery. Returns nullopt for other frames, and if a function will answer.
  std::optional<NeighbourFrame> answer(InterfaceId edge, Bytes frame) const;
  // The Ethernet header for a frame from `source` that is to enter at `edge`.
  L2Header l2_header(InterfaceId edge, IpAddress source) const;
  // The edge at which an outgoing frame re-enters the shadow after crossing untested routers, if it does.
  std::optional<InterfaceId> next_edge(InterfaceId edge, const Packet& packet) const;

 private:
  // The attachments on the edge's link or LAN that do not belong to a function.
  std::vector<std::uint32_t> outsiders(InterfaceId edge) const;
  MacAddress address_for(InterfaceId edge, IpAddress address) const;

  const ShadowSetup& setup_;
  std::map<std::pair<InterfaceId, IpAddress>, MacAddress> learnt_;
  std::map<InterfaceId, L2Header> usual_;  // the last unicast header on a point-to-point link
};

}  // namespace linksmith::shadow
