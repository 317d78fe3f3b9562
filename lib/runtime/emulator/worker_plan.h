// Which worker carries each direction, and on which CPU.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "link/settings.h"
#include "model/topology/topology.h"

namespace linksmith::inline emulator {

// What the machine offers the workers.
struct Site {
  std::vector<unsigned> cpus;
  bool spins = true;                             // each worker then needs a CPU of its own
  std::map<std::string, unsigned> port_nodes{};  // the NUMA node of each device that is on one
  std::map<unsigned, unsigned> cpu_nodes{};
};

struct WorkerPlacement {
  unsigned cpu = 0;
  std::optional<unsigned> numa_node{};  // of the NICs from which it receives
  std::vector<std::uint32_t> directions{};
};

struct WorkerPlan {
  std::vector<WorkerPlacement> placements;
  std::vector<std::uint32_t> worker_of;  // by direction, from 0
  std::vector<std::string> warnings{};

  static WorkerPlan alone(std::size_t directions, unsigned cpu);

  // For a changed topology. Throws a RunError if directions of different workers would have to share one.
  void require_fit(const Topology& topology, std::span<const DirectionSettings> settings) const;
};

// Directions that share a port's queue, a switch, a trigger or a clock stay together. Throws an InputError
// where the topology's own choices cannot be followed.
WorkerPlan plan_workers(const Topology& topology, std::span<const DirectionSettings> settings,
                        const Site& site);

}  // namespace linksmith::inline emulator
