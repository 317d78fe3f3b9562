// The pool of DPDK packet buffers. Each is large enough for the longest frame, so frames are never chained.
#pragma once

#include <cstdint>

#include "base/pinned.h"

struct rte_mempool;

namespace linksmith {

class MbufPool : Pinned {
 public:
  // What every pool needs beyond what its ports and links hold: bursts under way, and each thread's cache.
  static constexpr std::uint32_t working_count = 4096;

  // The memory that one buffer takes.
  static std::uint64_t footprint(std::size_t longest_frame) noexcept;

  MbufPool(std::uint32_t count, std::size_t longest_frame, bool for_hardware);
  ~MbufPool();

  rte_mempool* get() const noexcept { return pool_; }
  std::uint32_t in_use() const noexcept;

 private:
  rte_mempool* pool_;
};

}  // namespace linksmith
