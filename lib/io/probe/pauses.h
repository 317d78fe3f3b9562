// Records pauses: periods in which a busy machine descheduled a thread. A probe that arrives during a pause
// gets a late timestamp, which says nothing about the network.
#pragma once

#include <span>
#include <vector>

#include "core/quantities.h"
#include "io/probe/stream.h"

namespace linksmith::inline probe {

struct Pause {
  Time from;
  Time to;
};

// Detects the pauses of one thread, which must call turn() on every iteration of its loop.
class alignas(64) PauseLog {
 public:
  // A shorter pause is within the measurement tolerance of a busy-polling tester.
  static constexpr Duration usual_least = std::chrono::microseconds(15);

  explicit PauseLog(Duration least = usual_least);

  void turn(Time now) noexcept;
  // Reports that the thread was idle on purpose until `time`, so that the gap is not a pause.
  void rested_until(Time time) noexcept { last_turn_ = time; }
  const std::vector<Pause>& pauses() const noexcept { return pauses_; }

 private:
  Duration least_;
  Time last_turn_ = never;
  std::vector<Pause> pauses_;
};

// Sets ProbeTimes::in_pause on each arrival during a pause, and raises each result's `paused` fraction to
// match. `pauses` need not be sorted.
void mark_pauses(std::vector<Pause> pauses, std::span<StreamResult> results);

}  // namespace linksmith::inline probe
