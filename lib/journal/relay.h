// Carries events from a worker to a thread that may wait for a disk. The worker never does: an event that
// finds the ring full is counted and forgotten.
#pragma once

#include <boost/lockfree/spsc_queue.hpp>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "shape/events.h"

namespace linksmith {

struct RelayPlan {
  std::size_t ring_bytes;
  std::size_t frame_bytes;     // the most of each frame that is passed on
  bool all_or_nothing;         // after a loss, nothing more is passed on
  std::vector<unsigned> cpus;  // for its thread
};

class Relay final : public EventSink {
 public:
  // Its thread gives the events to `target`, and calls `idle` whenever it has caught up after some.
  Relay(EventSink& target, std::function<void()> idle, const RelayPlan& plan);

  void take(const Event& event, Bytes frame) noexcept override;

  // So far. For the worker's thread.
  std::uint64_t lost() const noexcept { return lost_; }
  // For when the worker has stopped. Passes on what is left, and returns how many events were lost.
  std::uint64_t finish();

 private:
  struct Head {
    Event event;
    std::size_t size;
  };

  bool pass_on(std::vector<std::uint8_t>& frame);

  EventSink& target_;
  std::size_t frame_bytes_;
  bool all_or_nothing_;
  boost::lockfree::spsc_queue<std::uint8_t> ring_;
  std::uint64_t lost_ = 0;
  std::jthread thread_;
};

}  // namespace linksmith
