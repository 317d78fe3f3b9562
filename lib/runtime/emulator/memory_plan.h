// Divides the memory for packets in flight between chunks, into which frames are copied ("packed"), and
// mbufs, in which large frames are held without a copy.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "io/worker/worker.h"
#include "runtime/emulator/worker_plan.h"

namespace linksmith::inline emulator {

struct MemoryPlan {
  std::uint64_t chunk_bytes = 0;
  // Holding is only an optimisation. Once this limit is reached, large frames are packed like small ones.
  std::uint32_t held_mbufs = 0;
  std::uint64_t budget = 0;  // total bytes, for chunks and held mbufs
};

struct MemoryLimits {
  std::optional<Placed<std::uint64_t>> given;  // the user's `memory`, used exactly
  std::uint64_t available = 0;                 // free memory on the machine
  std::uint64_t shared = 0;                    // the cap on the total for all links
  std::uint64_t mbuf_footprint = 0;
  std::uint64_t most_held_bytes = 256 * mebibyte;
};

// The minimum chunk memory for a link with these two routes. A direction without a rate limit counts as 0.
std::uint64_t link_need(std::span<const Route> routes);

// `routes` holds each link's two directions consecutively. Throws a RunError that states the size if a single
// link, or the user's budget, does not fit into the machine.
// `workers_of` is as in WorkerPlan, if any direction is spread. All frames may fall on one shard, so each
// needs as much as the whole direction.
MemoryPlan plan_memory(std::span<const Route> routes, const MemoryLimits& limits,
                       std::span<const std::vector<std::uint32_t>> workers_of = {});

// Splits the plan among the workers. Each gets what its directions need, plus a share of the surplus. If some
// workers have a direction with a delay but no rate limit, the surplus goes only to them.
std::vector<MemoryPlan> split_among_workers(const MemoryPlan& plan, std::span<const Route> routes,
                                            std::span<const WorkerPlacement> placements);

}  // namespace linksmith::inline emulator
