// Carries events from the workers to a thread that may wait for a disk. A worker never does: an event that
// finds its ring full is counted and forgotten.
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

struct RelayPlan {
  std::size_t ring_bytes;
  std::size_t frame_bytes;                         // the most of each frame that is passed on
  bool all_or_nothing;                             // after a loss, nothing more is passed on
  std::vector<unsigned> cpus;                      // for its thread
  std::size_t workers = 1;                         // who share the bytes
  Duration period = std::chrono::milliseconds(2);  // for which its thread rests
};

class Relay {
 public:
  // Its thread gives the events to `target`, and calls `idle` whenever it has caught up after some. Of those
  // that wait from different workers, the earliest goes first.
  Relay(EventSink& target, std::function<void()> idle, const RelayPlan& plan);

  // For that worker's thread alone.
  EventSink& inlet(std::size_t worker) noexcept { return rings_[worker]; }

  // So far.
  std::uint64_t lost() const noexcept;
  // For when the workers have stopped. Passes on what is left, and returns how many events were lost.
  std::uint64_t finish();

 private:
  struct Head {
    Event event;
    std::size_t size;
  };

  struct Ring final : EventSink {
    explicit Ring(const RelayPlan& plan);

    void take(const Event& event, Bytes frame) noexcept override;

    std::size_t frame_bytes;
    bool all_or_nothing;
    boost::lockfree::spsc_queue<std::uint8_t> bytes;
    std::atomic<std::uint64_t> lost = 0;
    std::optional<Head> next;  // the relay's thread has taken it out already
  };

  Ring* earliest();
  bool pass_on(std::vector<std::uint8_t>& frame);

  EventSink& target_;
  std::deque<Ring> rings_;
  std::jthread thread_;
};

}  // namespace linksmith::inline journal
