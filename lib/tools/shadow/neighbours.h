// The hardware addresses at the shadow's edge. Its links to the outside lead to nobody, so this answers for
// the hosts that are there in production.
#pragma once

#include "tools/shadow/scene.h"

namespace linksmith::shadow {

// A door is a plug of production's on a link or LAN that leads out.
class Neighbours {
 public:
  explicit Neighbours(const Scene& scene) : scene_(scene) {}

  // From a frame that reached a function in production.
  void learn(PlugId door, Bytes frame);
  // To ARP or neighbour discovery; nothing for any other frame, or a question that a function will answer.
  std::optional<NeighbourFrame> answer(PlugId door, Bytes frame) const;
  // For a frame from `source` that is to come in there.
  Envelope envelope(PlugId door, IpAddress source) const;
  // The door by which a frame that has left comes in again, after routers that are not tested.
  std::optional<PlugId> next_door(PlugId door, const Packet& packet) const;

 private:
  // The attachments on the door's link or LAN that are no function's.
  std::vector<std::uint32_t> outsiders(PlugId door) const;
  MacAddress address_for(PlugId door, IpAddress address) const;

  const Scene& scene_;
  std::map<std::pair<PlugId, IpAddress>, MacAddress> learnt_;
  std::map<PlugId, Envelope> usual_;  // on a link
};

}  // namespace linksmith::shadow
