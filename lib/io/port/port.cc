#include "io/port/port.h"

#include <rte_mbuf.h>

#include <array>

namespace linksmith::inline port {

void Port::discard_waiting() noexcept {
  constexpr std::size_t most_bursts = 1000;
  std::array<rte_mbuf*, 64> burst;
  // A shard polls its queues in turn, so each of them must have been empty.
  const std::size_t queues = (abilities().queues + shard_count() - 1) / shard_count();
  for (std::size_t number = 0; number < shard_count(); ++number) {
    for (std::size_t turn = 0, empty = 0; turn < most_bursts * queues && empty < queues; ++turn) {
      const std::size_t count = shard(number).receive(burst);
      empty = count == 0 ? empty + 1 : 0;
      rte_pktmbuf_free_bulk(burst.data(), static_cast<unsigned>(count));
    }
  }
}

}  // namespace linksmith::inline port
