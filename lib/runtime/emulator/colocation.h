// Finds the pairs of directions that must run on the same workers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "link/settings.h"
#include "model/topology/topology.h"

namespace linksmith::inline emulator {

struct Colocation {
  std::uint32_t one;
  std::uint32_t other;
  std::string what;  // what the two directions share, for messages
};

// Directions that share a port's queues, a switch, a trigger or a clock.
std::vector<Colocation> colocations_in(const Topology& topology, std::span<const DirectionSettings> settings);
std::string text_of(const Colocation& tie, const Topology& topology);

// The port at which a direction enters; empty if there is none.
std::string device_at(const Topology& topology, std::uint32_t direction);

}  // namespace linksmith::inline emulator
