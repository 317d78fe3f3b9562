// Shares out the memory for packets in flight between packed records and frames held in their mbufs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "io/worker/worker.h"
#include "runtime/emulator/worker_plan.h"

namespace linksmith::inline emulator {

struct MemoryPlan {
  std::uint64_t chunk_bytes = 0;
  // Holding is only faster: a large frame that finds this limit reached is packed like a small one.
  std::uint32_t held_mbufs = 0;
  std::uint64_t budget = 0;  // both together
};

struct MemoryLimits {
  std::optional<Placed<std::uint64_t>> given;  // taken as it is
  std::uint64_t available = 0;                 // on the machine
  std::uint64_t shared = 0;                    // what many links get together, if they could use more
  std::uint64_t mbuf_footprint = 0;
  std::uint64_t most_held_bytes = 256 * mebibyte;
};

// The chunk memory that a link with these two routes cannot do without. A direction that no rate bounds adds
// nothing.
std::uint64_t link_need(std::span<const Route> routes);

// `routes` holds each link's two directions in turn. Throws a RunError with the figure if one link, or the
// given budget, cannot fit.
MemoryPlan plan_memory(std::span<const Route> routes, const MemoryLimits& limits);

// A part of the plan for each worker: what its directions need, and a share of the rest. That goes to those
// with a delay and no rate, if there are any.
std::vector<MemoryPlan> share_out(const MemoryPlan& plan, std::span<const Route> routes,
                                  std::span<const WorkerPlacement> placements);

}  // namespace linksmith::inline emulator
