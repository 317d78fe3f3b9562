// What any running network stands on: its CPUs, DPDK, and the two pools.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dataplane/eal.h"
#include "dataplane/mbuf_pool.h"
#include "dataplane/worker.h"
#include "engine/memory_plan.h"

namespace linksmith {

// A route for each direction, in order, with no endpoints yet. The topology must have its seed.
std::vector<Route> routes_for(const Topology& topology);
std::vector<Route> routes_for(const Topology& topology, std::vector<DirectionSettings> settings);

// Joins each route to the endpoint in `inlets` at which its frames come in, or to its LAN's switch. They go
// out where those of the opposite direction come in.
void join_routes(const Topology& topology, std::span<const Endpoint> inlets, std::span<Route> routes);

// The CPUs that a network may use; the worker's is the last. Throws an InputError for one that is not
// available.
std::vector<unsigned> chosen_cpus(const DataplaneOptions& options);

struct ResourceNeeds {
  std::uint32_t port_mbufs = 0;
  std::uint64_t shared_memory = unbounded;
  std::vector<std::string> pci_devices{};
  bool verbose = false;
  // If the ports cannot pass more than this, only the memory that it is likely to need is touched beforehand.
  BitRate most_offered{};
};

class Resources {
 public:
  Resources(const DataplaneOptions& options, std::span<const Route> routes, const ResourceNeeds& needs);

  // The worker's is the last.
  const std::vector<unsigned>& cpus() const noexcept { return cpus_; }
  Eal& eal() noexcept { return eal_; }
  const MbufPool& mbufs() const noexcept { return mbufs_; }

  // The first call touches the memory, which takes a while.
  std::unique_ptr<Worker> make_worker(std::span<const Route> routes);

  // For the thread that changes a running worker. Returns the chunk memory with which it can take the
  // revisions, to give to grow_to() in the errand. Throws a RunError if there cannot be enough.
  std::uint64_t make_room(const Topology& topology, const std::vector<DirectionSettings>& before,
                          std::span<const Revision> revisions, Worker& worker);
  void grow_to(std::uint64_t chunk_bytes) noexcept;
  // For any thread.
  std::uint64_t budget() const noexcept { return plan_.budget + grown_; }

  // Without the count of lost mbufs, which can be taken only when the worker and the ports are gone.
  MemoryUse memory_use(const Worker& worker) const noexcept;

 private:
  std::vector<unsigned> cpus_;
  std::size_t longest_frame_;
  MemoryLimits limits_;
  MemoryPlan plan_;
  std::atomic<std::uint64_t> grown_ = 0;  // beyond the plan
  std::uint64_t to_touch_;
  std::uint32_t mbuf_count_;
  Eal eal_;
  MbufPool mbufs_;
  ChunkPool chunks_;
  bool touches_all_;
};

}  // namespace linksmith
