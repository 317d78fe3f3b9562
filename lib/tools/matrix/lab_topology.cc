#include "tools/matrix/lab_topology.h"

#include "model/completion.h"

namespace linksmith::matrix {
namespace {

constexpr const char* router = "net";

class LabBuilder {
 public:
  LabBuilder(const Plan& plan, const LabRoster& roster) : plan_(plan), roster_(roster) {}

  Topology build(std::uint64_t seed) {
    topology_.seed = seed;
    topology_.routing = Routing::manual;
    // GRO is off on the router, so that each frame can be tracked individually.
    topology_.node_settings.push_back({.name = router, .place = {plan_.source.path}, .gro = false});
    for (std::size_t i = 0; i < roster_.members.size(); ++i)
      topology_.links.push_back(
          {roster_.members[i].name, condition_of(i).place, {edge_of(i), router}, {}, condition_of(i).sides});
    for (std::size_t i = 0; i < roster_.members.size(); ++i) add_nodes(i);
    complete(topology_);
    return std::move(topology_);
  }

 private:
  const Condition& condition_of(std::size_t member) const {
    return plan_.conditions[roster_.members[member].condition];
  }

  // The node at the member's end of its shaped link: the member itself, or its NAT.
  std::string edge_of(std::size_t member) const {
    return roster_.members[member].name + (condition_of(member).nat == Nat::none ? "" : "-nat");
  }

  void add_nodes(std::size_t index) {
    const LabRoster::Member& member = roster_.members[index];
    const Condition& condition = condition_of(index);
    const Place& place = condition.place;
    Node edge{edge_of(index), place};
    if (plan_.shape != Shape::chain) edge.routes.push_back({"default", router, place});
    for (const std::size_t peer : plan_.shape == Shape::chain ? member.peers : std::vector<std::size_t>{})
      edge.routes.push_back(
          {condition_of(peer).host.empty() ? edge_of(peer) : real_node_address(peer), router, place});
    if (!condition.host.empty()) {
      edge.sysctls = {{"net.ipv4.ip_forward", "1", place}};
      edge.gro = false;
      topology_.node_settings[0].routes.push_back({real_node_address(index), edge.name, place});
    } else if (condition.nat == Nat::none) {
      edge.sysctls = condition.sysctls;
    } else {
      const std::string home = member.name + "-home";
      Link& link = topology_.links.emplace_back(Link{home, place, {member.name, edge.name}, {}, {}});
      for (std::size_t side = 0; side < 2; ++side) link.directions[side].mtu = condition.sides[side].mtu;
      edge.nat = {member.name, place};
      edge.addresses = {{home, {private_address(index, 1), 30}, place}};
      if (member.serves && condition.nat == Nat::open) edge.dmz = private_address(index, 2);
      topology_.node_settings.push_back({.name = member.name,
                                         .place = place,
                                         .addresses = {{home, {private_address(index, 2), 30}, place}},
                                         .routes = {{"default", edge.name, place}},
                                         .sysctls = condition.sysctls});
    }
    topology_.node_settings.push_back(std::move(edge));
  }

  const Plan& plan_;
  const LabRoster& roster_;
  Topology topology_;
};

}  // namespace

// Real nodes get addresses in 100.64.0.0/10, which the lab's own addresses do not use.
std::string real_node_address(std::size_t member) { return to_text(IpAddress{false, 0x64400001 + member}); }
// Each NAT has its own /30 in 172.16.0.0/12. Host 1 is the NAT, and host 2 is the node behind it.
IpAddress private_address(std::size_t member, unsigned host) {
  return {false, 0xac100000 + 4 * member + host};
}

Topology topology_of(const Plan& plan, const LabRoster& roster, std::uint64_t seed) {
  return LabBuilder(plan, roster).build(seed);
}

std::vector<InputDigest> files_named_in(const Plan& plan) {
  Topology all;
  for (const Condition& condition : plan.conditions)
    all.links.push_back({condition.name, condition.place, {}, {}, condition.sides});
  return all.inputs();
}

}  // namespace linksmith::matrix
