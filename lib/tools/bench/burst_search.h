// The RFC 9004 back-to-back test: the longest burst that a device forwards without loss, and the buffer size
// that this implies.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "io/traffic/trial.h"

namespace linksmith::bench {

// Rates are in frames per second.
struct BurstPlan {
  double rate;        // the sending rate within a burst
  double forwarding;  // the device's forwarding rate during a burst
  Duration longest;
  int searches;
};

struct BurstResult {
  double rate = 0;  // lower than planned if the tester could not sustain the planned rate
  double forwarding = 0;
  std::vector<double> bursts{};  // the burst length that each search found, in frames
  bool lossless = false;         // even the longest burst had no loss, so `bursts` are lower bounds
  bool tester_limited = false;

  // The mean of `bursts`, as RFC 9004 specifies.
  double burst() const;
  // The frames buffered at the end of the burst: its length, minus the frames already forwarded by then.
  double buffer_frames() const { return burst() * (1 - forwarding / rate); }
};

using BurstMeasurer = std::function<TrialOutcome(double rate, std::uint64_t frames)>;

BurstResult search_bursts(const BurstPlan& plan, const BurstMeasurer& measure);

}  // namespace linksmith::bench
