#include "tools/shadow/neighbours.h"

namespace linksmith::shadow {

void Neighbours::learn(PlugId door, Bytes frame) {
  if (const std::optional<NeighbourMessage> message = read_neighbour_message(frame);
      message && learnt_.size() < Wiring::most_stations)
    learnt_[{door, message->sender.address}] = message->sender.mac;
  if (const Envelope seen = Envelope::of(frame);
      (seen.to[0] & 1U) == 0 && !scene_.production.segment_at(door).is_lan)
    usual_[door] = seen;
}

std::vector<std::uint32_t> Neighbours::outsiders(PlugId door) const {
  std::vector<std::uint32_t> members =
      scene_.layout.networks[scene_.production.segment_at(door).network].attachments;
  std::erase_if(members, [&](std::uint32_t index) {
    return scene_.function_at(scene_.layout.attachments[index].node).has_value();
  });
  return members;
}

MacAddress Neighbours::address_for(PlugId door, IpAddress address) const {
  if (const auto known = learnt_.find({door, address}); known != learnt_.end()) return known->second;
  if (const auto known = usual_.find(door); known != usual_.end()) return known->second.from;
  const std::vector<std::uint32_t> members = outsiders(door);
  const auto owner = std::ranges::find_if(members, [&](std::uint32_t index) {
    return std::ranges::count(scene_.layout.attachments[index].addresses[address.family()], address,
                              &Prefix::address) != 0;
  });
  return scene_.hardware_address(owner != members.end() ? *owner : members.front());
}

std::optional<NeighbourFrame> Neighbours::answer(PlugId door, Bytes frame) const {
  const std::optional<NeighbourMessage> question = read_neighbour_message(frame);
  // Do not answer gratuitous ARP or duplicate address detection.
  if (!question || !question->wanted || question->wanted == question->sender.address ||
      question->sender.address.number == 0)
    return std::nullopt;
  for (const PlugId plug : scene_.production.segment_at(door).plugs) {
    if (scene_.owns(scene_.production.plugs[plug].function, *question->wanted)) return std::nullopt;
  }
  return neighbour_answer({address_for(door, *question->wanted), *question->wanted, question->sender.vlan},
                          question->sender);
}

Envelope Neighbours::envelope(PlugId door, IpAddress source) const {
  const auto usual = usual_.find(door);
  return usual != usual_.end() ? usual->second
                               : Envelope{scene_.hardware_address(scene_.production.plugs[door].attachment),
                                          address_for(door, source)};
}

std::optional<PlugId> Neighbours::next_door(PlugId door, const Packet& packet) const {
  for (const std::uint32_t member : outsiders(door)) {
    const std::uint32_t host = scene_.layout.attachments[member].node;
    if (scene_.layout.hosts[host].attachments.size() < 2 ||
        (scene_.production.segment_at(door).is_lan &&
         scene_.hardware_address(member) != Envelope::of(packet.frame).to))
      continue;
    const std::vector<PlugId> route = scene_.route(host, destination_of(packet.key));
    if (!route.empty() && route[0] != door) return route[0];
  }
  return std::nullopt;
}

}  // namespace linksmith::shadow
