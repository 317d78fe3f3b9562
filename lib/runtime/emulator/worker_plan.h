// Assigns each direction to a worker, and each worker to a CPU.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "link/settings.h"
#include "model/topology/topology.h"
#include "runtime/emulator/queue_plan.h"

namespace linksmith::inline emulator {

// The CPUs that the workers may use, and the machine's NUMA layout.
struct CpuLayout {
  std::vector<unsigned> cpus;
  bool spins = true;                             // busy polling, so each worker needs its own CPU
  std::map<std::string, unsigned> port_nodes{};  // each device's NUMA node, where known
  std::map<unsigned, unsigned> cpu_nodes{};
};

struct WorkerPlacement {
  unsigned cpu = 0;
  std::optional<unsigned> numa_node{};  // of the NICs from which the worker receives
  std::vector<std::uint32_t> directions{};
};

struct WorkerPlan {
  std::vector<WorkerPlacement> placements;
  // By direction: its worker, or those of its shards, the lead first. Workers are numbered from 0.
  std::vector<std::vector<std::uint32_t>> workers_of;
  std::vector<std::string> warnings{};
  QueuePlan queues{};

  std::uint32_t worker_of(std::uint32_t direction) const { return workers_of[direction].front(); }
  static WorkerPlan alone(std::size_t directions, unsigned cpu);

  // Gives the next direction the workers of the direction `like`.
  void add_direction(std::uint32_t like);
  // Checks a live change. Throws a RunError if it makes directions on different workers need the same worker,
  // or gives a direction that is spread something that cannot be.
  void require_fit(const Topology& topology, std::span<const DirectionSettings> settings) const;
};

// Directions that share a port's queue, a switch, a trigger or a clock get the same worker. Throws an
// InputError if the topology's assignment of workers is impossible.
WorkerPlan plan_workers(const Topology& topology, std::span<const DirectionSettings> settings,
                        const CpuLayout& cpu_layout, bool is_recorded = false);

}  // namespace linksmith::inline emulator
