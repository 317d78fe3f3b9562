// Keeps DPDK's interrupt thread from pulling a device's memory from under the threads that use it.
//
// When its peer goes, net_memif marks the device as down there, and unmaps its rings without waiting for a
// burst that is under way. Between the two it calls rte_intr_callback_unregister(). The program has its own
// function of that name, in memif_calls.cc, which waits for such bursts and then calls DPDK's.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "core/immovable.h"
#include "core/prefetch.h"

namespace linksmith::inline port {

// For one queue, and so one thread.
class alignas(cache_line) BurstGuard : Immovable {
 public:
  BurstGuard();
  ~BurstGuard();

  template <class Burst>
  auto during(Burst burst) noexcept {
    const std::uint64_t count = edges_.fetch_add(1) + 2;
    const auto result = burst();
    edges_.store(count, std::memory_order_release);
    return result;
  }

  // Returns when every burst that had begun has ended.
  static void wait_for_all() noexcept;

 private:
  std::atomic<std::uint64_t> edges_ = 0;  // odd during a burst
};

// Has that thread do the work between two of its own tasks, and returns when it is done. The thread
// moves to the caller's CPUs, and stays there. DPDK starts it on the others, where a peer may be polling; and
// one without such a guard crashes if it is kept waiting in a burst while its connection is closed.
void run_on_interrupt_thread(std::function<void()> work) noexcept;

}  // namespace linksmith::inline port
