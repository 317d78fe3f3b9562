#include "runtime/emulator/resources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/machine.h"
#include "core/units.h"
#include "link/memory_need.h"
#include "runtime/emulator/routes.h"

namespace linksmith::inline emulator {
namespace {

std::size_t longest_frame_on(std::span<const Route> routes) {
  std::uint32_t mtu = default_mtu;
  for (const Route& route : routes) mtu = std::max(mtu, route.settings.largest_mtu());
  return longest_frame(mtu);
}

MemoryLimits limits_for(const DataplaneOptions& options, const ResourceNeeds& needs, std::size_t longest) {
  // Under RLIMIT_AS, leave some address space for DPDK, the thread stacks and the heap.
  const std::uint64_t unmapped = unmapped_address_space();
  const std::uint64_t available =
      std::min(available_memory(), unmapped - std::min(unmapped / 2, unmapped / 8 + 512 * mebibyte));
  MemoryLimits limits{options.memory, available, std::min(needs.shared_memory, available / 2),
                      MbufPool::footprint(longest)};
  // Lab traffic needs few held mbufs: packing a frame is cheap compared with the kernel's work on it.
  if (needs.most_offered.limited()) limits.most_held_bytes = 32 * mebibyte;
  if (needs.saves_memory) limits.most_held_bytes = mebibyte;
  return limits;
}

std::uint64_t likely_use(std::span<const Route> routes, BitRate most_offered) {
  if (!most_offered.limited()) return unbounded;
  Duration longest{};
  for (const Route& route : routes) longest = std::max(longest, WorstCase(route.settings).longest_latency());
  return std::min(16 * mebibyte + bytes_in(most_offered, longest), 128 * mebibyte);
}

MbufPool::Backing backing_for(const ResourceNeeds& needs) {
  if (!needs.pci_devices.empty()) return MbufPool::Backing::hardware;
  return needs.shares_buffers ? MbufPool::Backing::dpdk : MbufPool::Backing::own;
}

// Asks for twice the pools' size: without huge pages DPDK's memory cannot grow, and unused pages
// cost nothing.
std::uint64_t dpdk_bytes(const ResourceNeeds& needs, std::uint64_t mbufs, std::size_t longest) {
  for (const std::uint32_t kept : needs.port_mbufs) mbufs += MbufPool::working_count + kept;
  // If the mbufs are outside DPDK's memory, only the pool's ring counts. Its length rounds up to a
  // power of two.
  return 2 * mbufs *
         (backing_for(needs) == MbufPool::Backing::own ? 2 * sizeof(void*) : MbufPool::footprint(longest));
}

// Confines this thread to a CPU's NUMA node while it lives, so that first-touch allocation uses that node.
class NearCpu : Immovable {
 public:
  explicit NearCpu(unsigned cpu) {
    std::map<unsigned, unsigned> nodes = numa_nodes_of_cpus();
    std::vector<unsigned> near = before_;
    std::erase_if(near, [&](unsigned other) { return nodes[other] != nodes[cpu]; });
    if (near.empty()) near = {cpu};
    set_thread_affinity(near);
  }
  ~NearCpu() { set_thread_affinity(before_); }

 private:
  std::vector<unsigned> before_ = allowed_cpus();
};

}  // namespace

std::map<unsigned, unsigned> numa_nodes_of_cpus() {
  std::map<unsigned, unsigned> nodes;
  const std::vector<unsigned> online = cpus_in(kernel_setting("/sys/devices/system/node/online"));
  for (const unsigned node : online.size() > 1 ? online : std::vector<unsigned>{}) {
    for (const unsigned cpu : cpus_of_numa_node(node)) nodes[cpu] = node;
  }
  return nodes;
}

std::vector<unsigned> chosen_cpus(const DataplaneOptions& options) {
  if (!options.cores) return allowed_cpus();
  const std::vector<unsigned> allowed = reachable_cpus();
  for (const unsigned cpu : options.cores->value) {
    if (!std::ranges::binary_search(allowed, cpu)) {
      throw InputError(options.cores->place, fmt::format("CPU {} is not available; this process may use {}",
                                                         cpu, fmt::join(allowed, ",")));
    }
  }
  return options.cores->value;
}

Resources::Pools::Pools(const MemoryPlan& part, std::uint32_t mbuf_count, std::size_t longest_frame,
                        const ResourceNeeds& needs, const WorkerPlacement& placement,
                        std::uint64_t most_chunk_bytes)
    : offered(part.chunk_bytes / ChunkPool::chunk_size * ChunkPool::chunk_size),
      reserved(std::min(most_chunk_bytes, ChunkPool::largest)),
      held_mbufs(part.held_mbufs),
      mbufs(mbuf_count + held_mbufs, longest_frame, backing_for(needs), placement.numa_node),
      chunks(offered, most_chunk_bytes) {}

Resources::Resources(const DataplaneOptions& options, std::span<const Route> routes,
                     const ResourceNeeds& needs)
    : cpus_(chosen_cpus(options)),
      workers_(needs.workers),
      longest_frame_(longest_frame_on(routes)),
      limits_(limits_for(options, needs, longest_frame_)),
      plan_(plan_memory(routes, limits_, workers_.workers_of)),
      to_touch_(needs.saves_memory ? 2 * mebibyte : likely_use(routes, needs.most_offered)),
      touches_all_(!needs.most_offered.limited()),
      eal_({workers_.placements[0].cpu, dpdk_bytes(needs, plan_.held_mbufs, longest_frame_),
            needs.pci_devices, options.eal.value_or(Placed<std::vector<std::string>>{}), needs.verbose}) {
  const std::vector<MemoryPlan> parts = split_among_workers(plan_, routes, workers_.placements);
  const std::uint64_t spare = unmapped_address_space() - std::min(unmapped_address_space(), plan_.budget);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const NearCpu near(workers_.placements[i].cpu);
    // Room to grow by a live change costs only address space.
    const std::uint64_t most = std::min(limits_.available, parts[i].chunk_bytes + spare / 2 / parts.size());
    pools_.emplace_back(parts[i], MbufPool::working_count + needs.port_mbufs[i], longest_frame_, needs,
                        workers_.placements[i], limits_.given ? 0 : most);
  }
}

std::uint32_t Resources::mbufs_in_use() const noexcept {
  std::uint32_t count = 0;
  for (const Pools& pools : pools_) count += pools.mbufs.in_use();
  return count;
}

Route Resources::for_worker(Route route, std::uint32_t worker,
                            std::shared_ptr<pipeline::SharedDirection> shared) const {
  const std::vector<std::uint32_t>& numbers = workers_.workers_of[route.settings.index];
  const auto shard = static_cast<std::size_t>(std::ranges::find(numbers, worker) - numbers.begin());
  route.settings.taps = route.settings.taps.for_worker(worker);
  route.shard = {std::move(shared), shard == 0};
  for (Endpoint* const end : {&route.in, &route.out})
    end->port = shard == 0 ? end->port : &end->port->shard(shard);
  return route;
}

void Resources::add_routes(WorkerSet& worker_set, std::span<const Route> routes, const WorkerPlan& workers) {
  workers_ = workers;
  for (const Route& route : routes) {
    const std::vector<std::uint32_t>& numbers = workers_.workers_of[route.settings.index];
    const auto shared = numbers.size() > 1 ? std::make_shared<pipeline::SharedDirection>(board_) : nullptr;
    for (const std::uint32_t number : numbers) {
      const Route own = for_worker(route, number, shared);
      worker_set.run_on(number, [&](Time) { worker_set[number].add(own); });
    }
    worker_set.add_direction(numbers);
  }
}

std::unique_ptr<WorkerSet> Resources::make_worker_set(std::span<const Route> routes) {
  std::vector<std::unique_ptr<Worker>> workers;
  const std::uint64_t to_touch = std::exchange(to_touch_, 0);
  std::shared_ptr<NoticeBoard> board;
  std::vector<std::shared_ptr<pipeline::SharedDirection>> shared(routes.size());
  for (std::size_t index = 0; index < routes.size(); ++index) {
    if (workers_.workers_of[index].size() == 1) continue;
    if (!board) board = std::make_shared<NoticeBoard>();
    shared[index] = std::make_shared<pipeline::SharedDirection>(board);
  }
  if (!board_) board_ = board;
  for (const WorkerPlacement& placement : workers_.placements) {
    const NearCpu near(placement.cpu);
    Pools& pools = pools_[workers.size()];
    pools.chunks.touch(0, std::min(pools.offered, to_touch));
    std::vector<Route> own;
    own.reserve(placement.directions.size());
    for (const std::uint32_t index : placement.directions)
      own.push_back(for_worker(routes[index], static_cast<std::uint32_t>(workers.size()), shared[index]));
    workers.push_back(make_worker(own, pools.chunks, pools.mbufs, pools.held_mbufs, machine_time));
  }
  return std::make_unique<WorkerSet>(std::move(workers), workers_.workers_of);
}

std::vector<std::uint64_t> Resources::make_room(const Topology& topology, const WorkerPlan& workers,
                                                const std::vector<DirectionSettings>& before,
                                                std::span<const Revision> revisions, WorkerSet& worker_set) {
  std::vector<std::uint64_t> in_use(pools_.size());
  std::vector<std::uint64_t> in_flight(revisions.size());
  for (std::uint32_t worker = 0; worker < worker_set.size(); ++worker) {
    worker_set.run_on(worker, [&](Time) {
      in_use[worker] = pools_[worker].chunks.bytes_in_use();
      for (std::size_t i = 0; i < revisions.size(); ++i) {
        const std::uint32_t index = revisions[i].settings.index;
        if (index < workers_.workers_of.size() && worker_set.runs(worker, index))
          in_flight[i] += worker_set[worker].state(index).accounts.in_flight;
      }
    });
  }
  std::vector<Route> routes = routes_for(topology, before);
  for (std::size_t i = 0; i < revisions.size(); ++i) {
    const std::uint32_t index = revisions[i].settings.index;
    DirectionSettings& settings = routes[index].settings = revisions[i].settings;
    // Frames stay in order, so new frames may wait as long as the frames already in flight.
    if (in_flight[i] != 0)
      settings.shaping.delay += std::max(
          WorstCase(before[index]).longest_latency() - WorstCase(settings).longest_latency(), Duration());
  }
  const std::vector<MemoryPlan> parts =
      split_among_workers(plan_memory(routes, limits_, workers.workers_of), routes, workers.placements);
  if (limits_.given) require_room(topology, workers, routes_for(topology, before), routes, revisions);
  std::vector<std::uint64_t> wanted;
  std::uint64_t more = 0;
  for (std::size_t i = 0; i < pools_.size(); ++i) {
    wanted.push_back(
        std::max(pools_[i].offered, std::min(parts[i].chunk_bytes + in_use[i], pools_[i].reserved) /
                                        ChunkPool::chunk_size * ChunkPool::chunk_size));
    more += wanted[i] - pools_[i].offered;
  }
  if (more > available_memory() / 10 * 9)
    throw RunError(fmt::format("the change needs {} more memory, and the machine has {} free",
                               rounded_bytes(more), rounded_bytes(available_memory())));
  for (std::size_t i = 0; touches_all_ && i < pools_.size(); ++i) {
    const NearCpu near(workers.placements[i].cpu);
    pools_[i].chunks.touch(pools_[i].offered, wanted[i]);
  }
  return wanted;
}

void Resources::require_room(const Topology& topology, const WorkerPlan& workers,
                             std::span<const Route> before, std::span<const Route> after,
                             std::span<const Revision> revisions) const {
  for (const Revision& revision : revisions) {
    const std::uint32_t index = revision.settings.index;
    const std::uint32_t worker = workers.worker_of(index);
    const bool whole = std::ranges::count(workers.workers_of[index ^ 1U], worker) != 0;
    const auto need_in = [&](std::span<const Route> routes) {
      return link_need(whole ? routes.subspan(index & ~1U, 2) : routes.subspan(index, 1));
    };
    if (need_in(after) <= std::max(need_in(before), pools_[worker].offered)) continue;
    throw RunError(
        fmt::format("the link '{}' would need {} to hold its rate times its delay and its queues, and the "
                    "run's memory of {} has {} for that",
                    topology.links[index / 2].id(), rounded_bytes(need_in(after)),
                    rounded_bytes(plan_.budget), rounded_bytes(pools_[worker].offered)));
  }
}

void Resources::grow_to(std::uint32_t worker, std::uint64_t chunk_bytes) noexcept {
  pools_[worker].chunks.grow_to(chunk_bytes);
  grown_ += chunk_bytes - std::exchange(pools_[worker].offered, chunk_bytes);
}

MemoryUse Resources::memory_use(const WorkerSet& worker_set) const noexcept {
  MemoryUse use{budget()};
  for (std::uint32_t worker = 0; worker < worker_set.size(); ++worker)
    use.peak += pools_[worker].chunks.peak_bytes() +
                worker_set[worker].peak_held_mbufs() * MbufPool::footprint(longest_frame_);
  return use;
}

}  // namespace linksmith::inline emulator
