// The pool of DPDK packet buffers. Each is large enough for the longest frame, so frames are never chained.
#pragma once

#include <cstdint>
#include <optional>

#include "core/mapping.h"

struct rte_mempool;

namespace linksmith::inline port {

class MbufPool : Immovable {
 public:
  // What every pool needs beyond what its ports and links hold: bursts under way, and each thread's cache.
  static constexpr std::uint32_t working_count = 4096;

  // The memory that one buffer takes.
  static std::uint64_t footprint(std::size_t longest_frame) noexcept;

  // DPDK's memory has small pages unless the user has reserved huge ones. The process's own has transparent
  // ones.
  enum class Backing : std::uint8_t { own, dpdk, hardware };

  // DPDK's memory is taken on that NUMA node, if one is given. The process's own is on the caller's.
  MbufPool(std::uint32_t count, std::size_t longest_frame, Backing backing, std::optional<unsigned> node);
  ~MbufPool();

  rte_mempool* get() const noexcept { return pool_; }
  std::uint32_t in_use() const noexcept;
  // Where DPDK has put it, if that is on huge pages.
  std::optional<unsigned> numa_node() const noexcept;

 private:
  std::optional<Mapping> own_;
  rte_mempool* pool_ = nullptr;
};

}  // namespace linksmith::inline port
