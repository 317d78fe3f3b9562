// The resources of a running network: its CPUs, DPDK's EAL, and each worker's mbuf pool and chunk pool.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "io/port/eal.h"
#include "io/port/mbuf_pool.h"
#include "io/worker/worker.h"
#include "runtime/emulator/memory_plan.h"
#include "runtime/emulator/worker_set.h"

namespace linksmith::inline emulator {

// The CPUs that a network may use. Throws an InputError for one that is not available.
std::vector<unsigned> chosen_cpus(const DataplaneOptions& options);

// The NUMA node of each CPU, where the machine has more than one.
std::map<unsigned, unsigned> numa_nodes_of_cpus();

struct ResourceNeeds {
  WorkerPlan workers;
  std::vector<std::uint32_t> port_mbufs;  // by worker
  std::uint64_t shared_memory = unbounded;
  std::vector<std::string> pci_devices{};
  bool shares_buffers = false;
  bool verbose = false;
  // The highest rate that the ports can deliver, if known. Only the memory that it likely needs is
  // prefaulted.
  BitRate most_offered{};
  bool saves_memory = false;  // prefault almost nothing, and pack nearly all frames
};

class Resources {
 public:
  Resources(const DataplaneOptions& options, std::span<const Route> routes, const ResourceNeeds& needs);

  const std::vector<unsigned>& cpus() const noexcept { return cpus_; }
  Eal& eal() noexcept { return eal_; }
  const MbufPool& mbufs(std::uint32_t worker = 0) const noexcept { return pools_[worker].mbufs; }
  std::uint32_t mbufs_in_use() const noexcept;

  // Each route has the whole of its ports, and the first worker's taps. The first call prefaults the chunk
  // memory, which takes a while.
  std::unique_ptr<WorkerSet> make_worker_set(std::span<const Route> routes);

  // Gives the running workers more routes. `workers` is the plan with those.
  void add_routes(WorkerSet& worker_set, std::span<const Route> routes, const WorkerPlan& workers);

  // Prepares memory for a live change, whose plan is `workers`, on the control thread. Returns the chunk
  // bytes that each worker needs for the revisions; pass them to grow_to() in a ControlCall. Throws a
  // RunError if memory is too short.
  std::vector<std::uint64_t> make_room(const Topology& topology, const WorkerPlan& workers,
                                       const std::vector<DirectionSettings>& before,
                                       std::span<const Revision> revisions, WorkerSet& worker_set);
  void grow_to(std::uint32_t worker, std::uint64_t chunk_bytes) noexcept;
  // Thread-safe.
  std::uint64_t budget() const noexcept { return plan_.budget + grown_; }

  // Leaves out the count of leaked mbufs, which is known only after the workers and ports are destroyed.
  MemoryUse memory_use(const WorkerSet& worker_set) const noexcept;

 private:
  struct Pools {
    Pools(const MemoryPlan& part, std::uint32_t mbuf_count, std::size_t longest_frame,
          const ResourceNeeds& needs, const WorkerPlacement& placement, std::uint64_t most_chunk_bytes);

    std::uint64_t offered;   // the chunk pool's current size in bytes
    std::uint64_t reserved;  // the size to which the chunk pool can grow
    std::uint32_t held_mbufs;
    MbufPool mbufs;
    ChunkPool chunks;
  };

  // `shared` is null unless the direction is spread.
  Route for_worker(Route route, std::uint32_t worker,
                   std::shared_ptr<pipeline::SharedDirection> shared) const;
  void require_room(const Topology& topology, const WorkerPlan& workers, std::span<const Route> before,
                    std::span<const Route> after, std::span<const Revision> revisions) const;

  std::vector<unsigned> cpus_;
  WorkerPlan workers_;
  std::size_t longest_frame_;
  MemoryLimits limits_;
  MemoryPlan plan_;
  std::atomic<std::uint64_t> grown_ = 0;  // bytes added to the plan by live changes
  std::uint64_t to_touch_;                // the most bytes to prefault in each chunk pool
  bool touches_all_;
  Eal eal_;
  std::deque<Pools> pools_;
  std::shared_ptr<NoticeBoard> board_;  // of the first WorkerSet
};

}  // namespace linksmith::inline emulator
