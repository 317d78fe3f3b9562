#include "io/port/mbuf_pool.h"

#include <fmt/format.h>
#include <rte_errno.h>
#include <rte_mbuf.h>
#include <rte_mbuf_pool_ops.h>

#include <algorithm>
#include <atomic>

#include "core/error.h"
#include "core/units.h"

namespace linksmith::inline port {
namespace {

constexpr unsigned cache_count = 256;

std::uint16_t buffer_size(std::size_t longest_frame) noexcept {
  // NICs take their RX buffer size in whole KiB, and may store the FCS.
  const std::size_t room = (longest_frame + 4 + kibibyte - 1) / kibibyte * kibibyte;
  return static_cast<std::uint16_t>(RTE_PKTMBUF_HEADROOM +
                                    std::max<std::size_t>(room, RTE_MBUF_DEFAULT_DATAROOM));
}

unsigned object_size(std::size_t longest_frame) noexcept {
  return sizeof(rte_mbuf) + buffer_size(longest_frame);
}

}  // namespace

std::uint64_t MbufPool::footprint(std::size_t longest_frame) noexcept {
  return rte_mempool_calc_obj_size(object_size(longest_frame), 0, nullptr);
}

// Only DMA needs each mbuf to be IOVA-contiguous, which on 4 KiB pages nearly doubles the pool's size.
MbufPool::MbufPool(std::uint32_t count, std::size_t longest_frame, Backing backing,
                   std::optional<unsigned> node) {
  static std::atomic<unsigned> pools_made = 0;
  const std::uint64_t bytes = (count + 1) * footprint(longest_frame);
  if (backing == Backing::own) own_.emplace(bytes).touch(0, bytes);
  pool_ = rte_mempool_create_empty(fmt::format("frames{}", pools_made++).c_str(), count,
                                   object_size(longest_frame), cache_count, sizeof(rte_pktmbuf_pool_private),
                                   node ? static_cast<int>(*node) : SOCKET_ID_ANY,
                                   backing == Backing::hardware ? 0 : RTE_MEMPOOL_F_NO_IOVA_CONTIG);
  int error =
      pool_ == nullptr ? -rte_errno : rte_mempool_set_ops_byname(pool_, rte_mbuf_best_mempool_ops(), nullptr);
  if (error == 0) {
    rte_pktmbuf_pool_private layout{buffer_size(longest_frame), 0, 0};
    rte_pktmbuf_pool_init(pool_, &layout);
    error = std::min(own_ ? rte_mempool_populate_iova(pool_, reinterpret_cast<char*>(own_->start()),
                                                      RTE_BAD_IOVA, bytes, nullptr, nullptr)
                          : rte_mempool_populate_default(pool_),
                     0);
  }
  if (error != 0) {
    rte_mempool_free(pool_);
    throw RunError(fmt::format("DPDK cannot give {} for packet buffers{}: {}; {}give a smaller --memory",
                               rounded_bytes(bytes), node ? fmt::format(" on NUMA node {}", *node) : "",
                               rte_strerror(-error),
                               rte_eal_has_hugepages() != 0 ? "reserve more huge pages, or " : ""));
  }
  rte_mempool_obj_iter(pool_, rte_pktmbuf_init, nullptr);
}

MbufPool::~MbufPool() { rte_mempool_free(pool_); }

std::optional<unsigned> MbufPool::numa_node() const noexcept {
  const rte_memseg* const page = own_ || rte_eal_has_hugepages() == 0
                                     ? nullptr
                                     : rte_mem_virt2memseg(STAILQ_FIRST(&pool_->mem_list)->addr, nullptr);
  return page == nullptr ? std::nullopt : std::optional(static_cast<unsigned>(page->socket_id));
}

std::uint32_t MbufPool::in_use() const noexcept { return rte_mempool_in_use_count(pool_); }

}  // namespace linksmith::inline port
