#include "io/port/port.h"

#include <rte_mbuf.h>

#include <array>

namespace linksmith::inline port {

void Port::discard_waiting() noexcept {
  constexpr int most_bursts = 1000;
  std::array<rte_mbuf*, 64> burst;
  for (int turn = 0; turn < most_bursts; ++turn) {
    const std::size_t count = receive(burst);
    if (count == 0) return;
    rte_pktmbuf_free_bulk(burst.data(), static_cast<unsigned>(count));
  }
}

}  // namespace linksmith::inline port
