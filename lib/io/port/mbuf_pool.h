// The pool of DPDK packet buffers. Each is large enough for the longest frame, so frames are never chained.
#pragma once

#include <cstdint>
#include <optional>

#include "core/mapping.h"

struct rte_mempool;

namespace linksmith::inline port {

class MbufPool : Immovable {
 public:
  // The mbufs that a pool needs beyond those held by ports and links, for bursts and per-thread caches.
  static constexpr std::uint32_t working_count = 4096;

  // The bytes that one mbuf occupies in the pool.
  static std::uint64_t footprint(std::size_t longest_frame) noexcept;

  // Where the pool's memory comes from. `own` is a private mapping on transparent huge pages. `dpdk` is the
  // EAL's memory, which has small pages unless the user reserved huge ones. `hardware` is `dpdk` fit for DMA.
  enum class Backing : std::uint8_t { own, dpdk, hardware };

  // DPDK's memory is allocated on the NUMA node `node`, if given. `own` memory is on the caller's node.
  MbufPool(std::uint32_t count, std::size_t longest_frame, Backing backing, std::optional<unsigned> node);
  ~MbufPool();

  rte_mempool* get() const noexcept { return pool_; }
  std::uint32_t in_use() const noexcept;
  // The node on which DPDK allocated the pool; nullopt unless the pool is on DPDK's huge pages.
  std::optional<unsigned> numa_node() const noexcept;

 private:
  std::optional<Mapping> own_;
  rte_mempool* pool_ = nullptr;
};

}  // namespace linksmith::inline port
