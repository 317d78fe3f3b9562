// Passes events from the workers, through one SPSC ring each, to a thread that may block on disk I/O. Workers
// never block: if a ring is full, the event is dropped and counted.
#pragma once

#include <atomic>
#include <boost/lockfree/spsc_queue.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "link/events.h"

namespace linksmith::inline journal {

struct AsyncSinkConfig {
  std::size_t ring_bytes;
  std::size_t frame_bytes;                         // the snap length of each frame
  bool all_or_nothing;                             // after one drop, drop all later events too
  std::vector<unsigned> cpus;                      // for the consumer thread
  std::size_t workers = 1;                         // `ring_bytes` is divided among the workers
  Duration period = std::chrono::milliseconds(2);  // the consumer thread's sleep between polls
};

class AsyncSink {
 public:
  // The consumer thread passes events to `target`, and calls `idle` each time that it has drained the rings.
  // Events that are waiting in different rings are merged in time order.
  AsyncSink(EventSink& target, std::function<void()> idle, const AsyncSinkConfig& plan);

  // Only that worker's thread may use the returned sink.
  EventSink& sink_for(std::size_t worker) noexcept { return rings_[worker]; }

  // The number of events dropped so far.
  std::uint64_t lost() const noexcept;
  // Call after the workers have stopped. Drains the rings, and returns the number of dropped events.
  std::uint64_t finish();

 private:
  struct Head {
    Event event;
    std::size_t size;
  };

  struct Ring final : EventSink {
    Ring(AsyncSink& its_owner, const AsyncSinkConfig& plan);

    void take(const Event& event, Bytes frame) noexcept override;
    EventSink& for_worker(std::size_t number) noexcept override { return owner.sink_for(number); }

    AsyncSink& owner;
    std::size_t frame_bytes;
    bool all_or_nothing;
    boost::lockfree::spsc_queue<std::uint8_t> bytes;
    std::atomic<std::uint64_t> lost = 0;
    std::optional<Head> next;  // already popped by the consumer thread
  };

  Ring* earliest();
  bool pass_on(std::vector<std::uint8_t>& frame);

  EventSink& target_;
  std::deque<Ring> rings_;
  std::jthread thread_;
};

}  // namespace linksmith::inline journal
