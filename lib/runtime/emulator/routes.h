// Builds the workers' routes from a topology. A Route is a direction plus the two endpoints that it joins.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "io/worker/worker.h"

namespace linksmith::inline emulator {

// One route per direction, in order, with no endpoints yet. The topology's seed must already be set.
std::vector<Route> routes_for(const Topology& topology);
std::vector<Route> routes_for(const Topology& topology, std::vector<DirectionSettings> settings);

// Sets each route's endpoints, which are ports or a LAN's switch. A link's end is numbered like the direction
// that enters there; the opposite direction leaves there. `endpoint(end, direction)` must return the endpoint
// that `direction`, one of those two, uses for that end.
void join_routes(const Topology& topology,
                 const std::function<Endpoint(std::uint32_t end, std::uint32_t direction)>& endpoint,
                 std::span<Route> routes);

}  // namespace linksmith::inline emulator
