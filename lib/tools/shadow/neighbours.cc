#include "tools/shadow/neighbours.h"

namespace linksmith::shadow {

void Neighbours::learn(InterfaceId edge, Bytes frame) {
  if (const std::optional<NeighbourMessage> message = read_neighbour_message(frame);
      message && learnt_.size() < Wiring::most_stations)
    learnt_[{edge, message->sender.address}] = message->sender.mac;
  if (const L2Header seen = L2Header::of(frame);
      (seen.to[0] & 1U) == 0 && !setup_.production.segment_at(edge).is_lan)
    usual_[edge] = seen;
}

std::vector<std::uint32_t> Neighbours::outsiders(InterfaceId edge) const {
  std::vector<std::uint32_t> members =
      setup_.layout.networks[setup_.production.segment_at(edge).network].attachments;
  std::erase_if(members, [&](std::uint32_t index) {
    return setup_.function_at(setup_.layout.attachments[index].node).has_value();
  });
  return members;
}

MacAddress Neighbours::address_for(InterfaceId edge, IpAddress address) const {
  if (const auto known = learnt_.find({edge, address}); known != learnt_.end()) return known->second;
  if (const auto known = usual_.find(edge); known != usual_.end()) return known->second.from;
  const std::vector<std::uint32_t> members = outsiders(edge);
  const auto owner = std::ranges::find_if(members, [&](std::uint32_t index) {
    return std::ranges::count(setup_.layout.attachments[index].addresses[address.family()], address,
                              &Prefix::address) != 0;
  });
  return setup_.hardware_address(owner != members.end() ? *owner : members.front());
}

std::optional<NeighbourFrame> Neighbours::answer(InterfaceId edge, Bytes frame) const {
  const std::optional<NeighbourMessage> question = read_neighbour_message(frame);
  // Do not answer gratuitous ARP or duplicate address detection.
  if (!question || !question->wanted || question->wanted == question->sender.address ||
      question->sender.address.number == 0)
    return std::nullopt;
  for (const InterfaceId iface : setup_.production.segment_at(edge).ifaces) {
    if (setup_.owns(setup_.production.ifaces[iface].function, *question->wanted)) return std::nullopt;
  }
  return neighbour_reply({address_for(edge, *question->wanted), *question->wanted, question->sender.vlan},
                         question->sender);
}

L2Header Neighbours::l2_header(InterfaceId edge, IpAddress source) const {
  const auto usual = usual_.find(edge);
  return usual != usual_.end() ? usual->second
                               : L2Header{setup_.hardware_address(setup_.production.ifaces[edge].attachment),
                                          address_for(edge, source)};
}

std::optional<InterfaceId> Neighbours::next_edge(InterfaceId edge, const Packet& packet) const {
  for (const std::uint32_t member : outsiders(edge)) {
    const std::uint32_t host = setup_.layout.attachments[member].node;
    if (setup_.layout.hosts[host].attachments.size() < 2 ||
        (setup_.production.segment_at(edge).is_lan &&
         setup_.hardware_address(member) != L2Header::of(packet.frame).to))
      continue;
    const std::vector<InterfaceId> route = setup_.route(host, destination_of(packet.key));
    if (!route.empty() && route[0] != edge) return route[0];
  }
  return std::nullopt;
}

}  // namespace linksmith::shadow
