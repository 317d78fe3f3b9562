// MAC addresses at the boundary of the shadow. The shadow's outside links have no hosts on them, so this
// class answers ARP and neighbour discovery for the hosts that are there in production.
#pragma once

#include "tools/shadow/scene.h"

namespace linksmith::shadow {

// An `edge` is a function's interface, numbered as in production, on a link or LAN that has an untested node.
class Neighbours {
 public:
  explicit Neighbours(const Scene& scene) : scene_(scene) {}

  // Learns MAC addresses from a frame that reached a function in production.
  void learn(PlugId door, Bytes frame);
  // Answers ARP or neighbour discovery. Returns nullopt for other frames, and if a function will answer.
  std::optional<NeighbourFrame> answer(PlugId door, Bytes frame) const;
  // The Ethernet header for a frame from `source` that is to enter at `edge`.
  Envelope envelope(PlugId door, IpAddress source) const;
  // The edge at which an outgoing frame re-enters the shadow after crossing untested routers, if it does.
  std::optional<PlugId> next_door(PlugId door, const Packet& packet) const;

 private:
  // The attachments on the edge's link or LAN that do not belong to a function.
  std::vector<std::uint32_t> outsiders(PlugId door) const;
  MacAddress address_for(PlugId door, IpAddress address) const;

  const Scene& scene_;
  std::map<std::pair<PlugId, IpAddress>, MacAddress> learnt_;
  std::map<PlugId, Envelope> usual_;  // the last unicast header on a point-to-point link
};

}  // namespace linksmith::shadow
