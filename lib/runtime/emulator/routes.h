// A topology's directions as the workers take them, each with the two endpoints that it joins.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "io/worker/worker.h"

namespace linksmith::inline emulator {

// A route for each direction, in order, with no endpoints yet. The topology must have its seed.
std::vector<Route> routes_for(const Topology& topology);
std::vector<Route> routes_for(const Topology& topology, std::vector<DirectionSettings> settings);

// Joins each route to its endpoints, or to its LAN's switch. An end has the number of the direction that
// comes in at it, and the opposite one goes out there. `endpoint` gives an end as one of those two reaches
// it.
void join_routes(const Topology& topology,
                 const std::function<Endpoint(std::uint32_t end, std::uint32_t direction)>& endpoint,
                 std::span<Route> routes);

}  // namespace linksmith::inline emulator
