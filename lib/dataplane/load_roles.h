// The generator and stats roles for a load, where the cost of a frame is all that matters.
#pragma once

#include <atomic>
#include <memory>

#include "dataplane/crew.h"
#include "dataplane/mbuf_pool.h"
#include "dataplane/port.h"
#include "probe/load.h"

namespace linksmith {

class LoadSender : public Role {
 public:
  // These three are for any thread.
  void stop() noexcept { stop_asked_.store(true, std::memory_order_relaxed); }
  // Never, until it has sent its last frame.
  Time ended_at() const noexcept { return ended_at_.load(std::memory_order_relaxed); }
  std::uint64_t frames() const noexcept { return frames_.load(std::memory_order_relaxed); }

  // For when it does not run.
  virtual const Throughput& sent() const noexcept = 0;
  virtual Duration sending_time() const noexcept = 0;
  // For which its thread was kept from running.
  virtual Duration paused_time() const noexcept = 0;

 protected:
  std::atomic<bool> stop_asked_ = false;
  std::atomic<Time> ended_at_ = never;
  std::atomic<std::uint64_t> frames_ = 0;
};

class LoadReceiver : public Role {
 public:
  // For any thread: those that were new.
  std::uint64_t frames() const noexcept { return frames_.load(std::memory_order_relaxed); }
  // For when it does not run.
  virtual LoadArrivals arrivals() const = 0;

 protected:
  std::atomic<std::uint64_t> frames_ = 0;
};

// The arguments must outlive the roles. No port receives into `pool`, so a frame's padding is always 0.
std::unique_ptr<LoadSender> make_load_sender(const LoadPlan& plan, std::uint32_t stream, Port& port,
                                             const MbufPool& pool);
// Without a stream, it follows the first that it sees.
std::unique_ptr<LoadReceiver> make_load_receiver(const LoadPlan& plan, std::optional<std::uint32_t> stream,
                                                 Port& port);

}  // namespace linksmith
