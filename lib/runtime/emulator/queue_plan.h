// Decides how many queues the ports of each link get.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "link/settings.h"
#include "model/topology/topology.h"

namespace linksmith::inline emulator {

struct QueuePlan {
  struct Count {
    std::uint32_t queues = 1;
    bool is_automatic = false;  // nobody asked for it, so a NIC that has fewer queues may lower it
    BitRate speed_per_queue{};  // if set, an automatic number is no more than the NIC's top speed needs
  };

  std::vector<Count> by_link;  // empty if every link has one queue

  Count count_at(std::uint32_t direction) const { return by_link.empty() ? Count{} : by_link[direction / 2]; }
  std::uint32_t at(std::uint32_t direction) const { return count_at(direction).queues; }
};

// Links that share a port, a trigger or a clock get the same number. Without a number from the user, links
// between NICs get one that suits their rates, within `workers`. Throws an InputError if the user asks for
// several queues for a link that cannot be spread.
QueuePlan plan_queues(const Topology& topology, std::span<const DirectionSettings> settings,
                      std::size_t workers, bool is_recorded);

}  // namespace linksmith::inline emulator
