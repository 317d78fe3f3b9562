#include "runtime/emulator/memory_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/units.h"
#include "link/memory_need.h"

namespace linksmith::inline emulator {
namespace {

constexpr std::uint64_t budget_without_rate = gibibyte;
constexpr std::uint64_t least_chunk_bytes = 8 * mebibyte;

// A quarter of the budget, up to 1 GiB, is for the mbufs that hold large frames.
MemoryPlan split(std::uint64_t budget, std::uint64_t footprint) {
  const auto held = static_cast<std::uint32_t>(std::min(budget / 4, gibibyte) / footprint);
  return {budget - held * footprint, held, budget};
}

std::uint64_t room_beside_tables(std::span<const Route> routes, std::uint64_t room, const auto& shards_of) {
  std::uint64_t tables = 0;
  for (const Route& route : routes) tables += shards_of(route) * WorstCase(route.settings).tables();
  if (tables <= room) return room - tables;
  throw RunError(fmt::format(
      "the tables of connections need {}, and this machine can give {}; lower max_flows, or fq_codel's flows",
      rounded_bytes(tables), rounded_bytes(room)));
}

std::optional<std::uint64_t> need_of(
    const Route& route, WorstCase::DefaultQueue queue = WorstCase::DefaultQueue::guaranteed_part) {
  return WorstCase(route.settings, queue)
      .memory_need(static_cast<std::uint32_t>(longest_frame(route.settings.largest_mtu())));
}

// The memory needed if a default queue fills completely. Such a queue stops growing when only an eighth of
// the pool is free, hence the extra seventh.
std::uint64_t full_need_of(const Route& route) {
  const std::uint64_t need = need_of(route).value_or(0);
  const std::uint64_t whole = need_of(route, WorstCase::DefaultQueue::whole).value_or(0);
  return whole == need ? need : whole + whole / 7;
}

}  // namespace

std::uint64_t link_need(std::span<const Route> routes) {
  std::uint64_t need = 0;
  for (const Route& route : routes) need += need_of(route).value_or(0);
  return need;
}

std::vector<MemoryPlan> split_among_workers(const MemoryPlan& plan, std::span<const Route> routes,
                                            std::span<const WorkerPlacement> placements) {
  if (placements.size() == 1) return {plan};
  std::vector<std::uint64_t> needs(placements.size());
  std::vector<bool> without_rate(placements.size());
  std::uint64_t full_needs = 0;
  for (const WorkerPlacement& placement : placements) {
    for (const std::uint32_t index : placement.directions) full_needs += full_need_of(routes[index]);
  }
  for (std::size_t i = 0; i < placements.size(); ++i) {
    for (const std::uint32_t index : placements[i].directions) {
      needs[i] +=
          full_needs <= plan.chunk_bytes ? full_need_of(routes[index]) : need_of(routes[index]).value_or(0);
      without_rate[i] = without_rate[i] || !need_of(routes[index]);
    }
  }
  const std::uint64_t total = std::accumulate(needs.begin(), needs.end(), std::uint64_t{0});
  const auto unlimited_workers = static_cast<std::uint64_t>(std::ranges::count(without_rate, true));
  const bool enough = total + unlimited_workers * least_chunk_bytes <= plan.chunk_bytes;
  // If memory is short, a tenth of it is divided equally, so that no worker is left with nothing.
  const std::uint64_t for_needs = enough ? total : plan.chunk_bytes / 10 * 9;
  const std::uint64_t unlimited_need = enough ? 0 : budget_without_rate;
  const bool to_all = unlimited_workers == 0 || !enough;
  std::vector<MemoryPlan> parts;
  for (std::size_t i = 0; i < placements.size(); ++i) {
    auto bytes =
        static_cast<std::uint64_t>(Uint128{needs[i] + (without_rate[i] ? unlimited_need : 0)} * for_needs /
                                   std::max<std::uint64_t>(total + unlimited_workers * unlimited_need, 1));
    if (to_all || without_rate[i])
      bytes += (plan.chunk_bytes - for_needs) / (to_all ? placements.size() : unlimited_workers);
    const auto part_of = [&](std::uint64_t whole) {
      return static_cast<std::uint64_t>(Uint128{whole} * bytes / plan.chunk_bytes);
    };
    parts.push_back({bytes, static_cast<std::uint32_t>(part_of(plan.held_mbufs)), part_of(plan.budget)});
  }
  return parts;
}

MemoryPlan plan_memory(std::span<const Route> routes, const MemoryLimits& limits,
                       std::span<const std::vector<std::uint32_t>> workers_of) {
  const auto shards_of = [&](const Route& route) -> std::uint64_t {
    return workers_of.empty() ? 1 : workers_of[route.settings.index].size();
  };
  const std::uint64_t most =
      std::min(room_beside_tables(routes, limits.available / 10 * 9, shards_of), ChunkPool::largest);
  if (limits.given) {
    if (limits.given->value <= most) return split(limits.given->value, limits.mbuf_footprint);
    throw Error(ExitStatus::could_not_run, limits.given->place,
                fmt::format("{} is more than the {} that this machine can give",
                            rounded_bytes(limits.given->value), rounded_bytes(most)));
  }

  std::uint64_t total = 0;
  std::uint64_t largest = 0;
  std::uint64_t held = 0;
  bool any_without_rate = false;
  for (std::size_t first = 0; first < routes.size(); first += 2) {
    const std::uint64_t link = link_need(routes.subspan(first, 2));
    for (const Route& route : routes.subspan(first, 2)) {
      const auto longest = static_cast<std::uint32_t>(longest_frame(route.settings.largest_mtu()));
      const std::optional<std::uint64_t> frames = WorstCase(route.settings).frames_held(longest);
      any_without_rate = any_without_rate || !frames;
      held += shards_of(route) * frames.value_or(0);
      total += shards_of(route) * full_need_of(route);
      // Each queue of a shard has a list of gaps. Those stand for other shards' frames, and are smaller.
      if (shards_of(route) > 1)
        total += shards_of(route) * 2 * (route.settings.shaping.flows.size() + 1) * ChunkPool::chunk_size;
    }
    if (link > most) {
      throw RunError(
          fmt::format("the link '{}' needs {} to hold its rate times its delay and its queues, and this "
                      "machine can give {}; lower one of them, or give --memory if it will not run full",
                      routes[first].name.link, rounded_bytes(link), rounded_bytes(most)));
    }
    largest = std::max(largest, link);
  }

  const MemoryPlan extra =
      split(any_without_rate ? std::min(budget_without_rate, most / 2) : 0, limits.mbuf_footprint);
  MemoryPlan plan;
  plan.chunk_bytes = std::clamp(total + extra.chunk_bytes, least_chunk_bytes,
                                std::max({least_chunk_bytes, largest, std::min(limits.shared, most)}));
  const std::uint64_t held_room = std::min(limits.most_held_bytes, most - std::min(most, plan.chunk_bytes));
  plan.held_mbufs =
      static_cast<std::uint32_t>(std::min(held + extra.held_mbufs, held_room / limits.mbuf_footprint));
  plan.budget = plan.chunk_bytes + plan.held_mbufs * limits.mbuf_footprint;
  return plan;
}

}  // namespace linksmith::inline emulator
