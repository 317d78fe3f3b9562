// Stops DPDK's interrupt thread from unmapping a device's memory while other threads are using it.
//
// When its peer disconnects, net_memif marks the device as down on the interrupt thread, and then unmaps the
// rings without waiting for bursts in progress. Between those two steps it calls
// rte_intr_callback_unregister(). linksmith interposes on that function, in memif_calls.cc, to wait for the
// bursts before it calls DPDK's version.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "core/immovable.h"
#include "core/prefetch.h"

namespace linksmith::inline port {

// Marks the bursts in progress on one queue. Only that queue's thread may call during().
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

  // Blocks until every burst that is now in progress has ended.
  static void wait_for_all() noexcept;

 private:
  std::atomic<std::uint64_t> edges_ = 0;  // odd during a burst
};

// Runs `work` on DPDK's interrupt thread, between two of its callbacks, and waits for it to finish.
//
// This also moves the interrupt thread to the caller's CPUs for good. DPDK starts it on the other CPUs, where
// a memif peer may be polling. A peer without a BurstGuard crashes if it is preempted in mid-burst while its
// connection is closed.
void run_on_interrupt_thread(std::function<void()> work) noexcept;

}  // namespace linksmith::inline port
