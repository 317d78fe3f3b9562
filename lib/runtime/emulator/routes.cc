#include "runtime/emulator/routes.h"

#include <map>

#include "model/wiring.h"

namespace linksmith::inline emulator {

std::vector<Route> routes_for(const Topology& topology) {
  std::vector<DirectionSettings> all = settings_for(topology);
  for (DirectionSettings& settings : all) settings.use_usual_mtu(default_mtu);
  return routes_for(topology, std::move(all));
}

std::vector<Route> routes_for(const Topology& topology, std::vector<DirectionSettings> settings) {
  const std::vector<LinkDirection> directions = topology.directions();
  std::vector<Route> routes;
  routes.reserve(settings.size());
  for (DirectionSettings& own : settings)
    routes.push_back({directions[own.index].name(), std::move(own), {}, {}});
  return routes;
}

void join_routes(const Topology& topology,
                 const std::function<Endpoint(std::uint32_t end, std::uint32_t direction)>& endpoint,
                 std::span<Route> routes) {
  std::map<std::string, std::uint32_t> lans;
  for (std::uint32_t end = 0; end < routes.size(); ++end) {
    const Link& link = topology.links[end / 2];
    if (end % 2 == link.node_count()) {
      routes[end].in = routes[end ^ 1U].out = {nullptr, lans.emplace(link.name, lans.size()).first->second};
    } else {
      routes[end].in = endpoint(end, end);
      routes[end ^ 1U].out = endpoint(end, end ^ 1U);
    }
  }
}

}  // namespace linksmith::inline emulator
