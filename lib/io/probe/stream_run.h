// The state machine of a running probe stream. It does no I/O: the caller passes in the time and the probes.
// One thread may send while another receives, since they share only two atomics. A sender and a receiver on
// different hosts each have their own StreamRun.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "io/probe/stream.h"

namespace linksmith::inline probe {

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each thread has cache lines of its own
class StreamRun {
 public:
  // `id` must differ from that of every stream whose probes may still be in the network.
  StreamRun(const StreamPlan& plan, std::uint32_t id);

  const StreamPlan& plan() const noexcept { return plan_; }

  // Sender methods.
  Time begin(Time now) noexcept;
  // When the next probe is due, or never.
  Time next_send() const noexcept { return finished() ? never : next_send_; }
  std::uint32_t next_length() const noexcept { return sent_ < plan_.count ? plan_.length : shortest_probe; }
  Probe send(Time now) noexcept;
  bool has_sent_all() const noexcept { return sent_ >= plan_.count; }
  void note_full_port() noexcept { sending_.held_back = true; }
  void note_tx_drop() noexcept { sending_.spilled = true; }
  void note_refusal(int error) noexcept { sending_.refusal = error; }
  // Records the TX timestamp of the most recent probe.
  void note_departure(Time time) noexcept;

  // Receiver methods. Call receive() for each probe of this stream that arrives at the right end.
  void receive(const Probe& probe, Time now) noexcept;
  // Tells the receiver that a sender on another host has sent all its counted probes.
  void expect_no_more(Time now) noexcept;
  // Ends the stream if no more probes can be expected at `now`. `draining` is the last time at which a probe
  // of an earlier stream arrived.
  void review(Time now, Time draining = {}) noexcept;

  bool finished() const noexcept { return finished_.load(std::memory_order_relaxed); }
  // Call these only after both threads have stopped.
  Sending sending() const;
  Receiving receiving() const;
  StreamResult result() const { return {sending(), receiving()}; }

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
  Duration lost_time_{};
  Sending sending_;

  alignas(64) std::vector<bool> arrived_;
  std::vector<ProbeTimes> times_;
  std::vector<std::uint32_t> order_;
  std::uint32_t arrivals_ = 0;
  std::uint32_t copies_ = 0;
  std::uint32_t overtaken_ = 0;
  std::uint32_t latest_ = 0;
  std::uint32_t highest_ = 0;
  bool reordered_ = false;
  Duration least_transit_ = Duration::max();
  Duration most_transit_ = Duration::min();
  Time last_heard_{};
  Time closed_at_ = never;
};

}  // namespace linksmith::inline probe
