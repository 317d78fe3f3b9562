// The times when a busy machine kept a thread from running. A probe that arrives in one has a late stamp,
// which says nothing about the network.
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

// Belongs to one thread, which calls it on every turn of its loop.
class alignas(64) PauseLog {
 public:
  // Anything shorter is within the tolerances of a tester that spins.
  static constexpr Duration usual_least = std::chrono::microseconds(15);

  explicit PauseLog(Duration least = usual_least);

  void turn(Time now) noexcept;
  // The thread had nothing to do until then.
  void rested_until(Time time) noexcept { last_turn_ = time; }
  const std::vector<Pause>& pauses() const noexcept { return pauses_; }

 private:
  Duration least_;
  Time last_turn_ = never;
  std::vector<Pause> pauses_;
};

// Marks the blurred arrivals in each result, and raises its share of paused time. The pauses are in any
// order.
void mark_pauses(std::vector<Pause> pauses, std::span<StreamResult> results);

}  // namespace linksmith::inline probe
