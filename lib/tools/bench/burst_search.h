// RFC 9004: the longest burst that a device passes whole, and the buffer that this implies.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "io/traffic/offer.h"

namespace linksmith::bench {

// Rates are in frames a second.
struct BurstPlan {
  double rate;        // within a burst
  double forwarding;  // what the device passes on meanwhile
  Duration longest;
  int searches;
};

struct BurstResult {
  double rate = 0;  // lower than planned if the tester could not keep that up
  double forwarding = 0;
  std::vector<double> bursts{};  // what each search found, in frames
  bool lossless = false;         // even the longest burst got through, so these are only lower bounds
  bool testers_limit = false;

  // The mean, as RFC 9004 has it.
  double burst() const;
  // What the device held at the end of the burst, without the frames that it had forwarded by then.
  double buffer_frames() const { return burst() * (1 - forwarding / rate); }
};

using BurstMeasurer = std::function<OfferOutcome(double rate, std::uint64_t frames)>;

BurstResult search_bursts(const BurstPlan& plan, const BurstMeasurer& measure);

}  // namespace linksmith::bench
