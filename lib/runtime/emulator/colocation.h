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
  bool is_port = false;
};

// Directions that share a port's queues, a trunk, a switch, a trigger or a clock.
std::vector<Colocation> colocations_in(const Topology& topology, std::span<const DirectionSettings> settings);
std::string text_of(const Colocation& tie, const Topology& topology);

}  // namespace linksmith::inline emulator
