// One stream while it runs. It is given the time and the frames, and does no I/O. One thread may send while
// another receives: they share only two atomics.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "probe/stream.h"

namespace linksmith {

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each thread has cache lines of its own
class StreamRun {
 public:
  // `id` must differ from that of every stream whose probes may still be in the network.
  StreamRun(StreamPlan plan, std::uint32_t id);

  // For the sender.
  Time begin(Time now) noexcept;
  // When the next probe is due, or never.
  Time next_send() const noexcept { return finished() ? never : next_send_; }
  std::uint32_t next_length() const noexcept { return sent_ < plan_.count ? plan_.length : shortest_probe; }
  // Writes the next probe into `frame`, which has next_length() bytes.
  void send(MutableBytes frame, Time now) noexcept;
  void note_full_port() noexcept { held_back_ = true; }

  // For the receiver, which gives it every probe that comes out at the end of its path.
  void receive(const Probe& probe, Time now) noexcept;
  // Ends the stream if nothing more is to be expected by `now`.
  void review(Time now) noexcept;

  bool finished() const noexcept { return finished_.load(std::memory_order_relaxed); }
  // Once both threads have stopped.
  StreamResult result() const;

 private:
  StreamPlan plan_;
  std::uint32_t id_;
  std::atomic<Time> closing_from_{never};
  std::atomic<bool> finished_{false};

  alignas(64) std::uint32_t sent_ = 0;
  Time next_send_{};
  Time first_sent_{};
  Time last_sent_{};
  Duration closing_interval_;
  bool held_back_ = false;

  alignas(64) std::vector<bool> arrived_;
  std::vector<ProbeTimes> times_;
  std::uint32_t arrivals_ = 0;
  std::uint32_t highest_ = 0;
  bool reordered_ = false;
  Duration least_transit_ = Duration::max();
  Duration most_transit_{};
  Time last_heard_{};
  Time closed_at_ = never;
};

}  // namespace linksmith
