// When each stream of a measurement starts.
#pragma once

#include <span>
#include <vector>

#include "io/probe/stream.h"

namespace linksmith::verify {

// A stream has a leg to itself for so many seconds, from so long after its start.
struct Claim {
  std::uint32_t leg;
  double from;
  double seconds;
};

struct Booking {
  StreamPlan plan;
  std::vector<Claim> claims{};
  double frames = 1;  // that the machine must carry for each probe
};

// Starts each stream, longest first, as soon as its legs are free and it fits within `load` frames a second,
// and out of step with the others. One that is over the load by itself runs alone, and the machine then gets
// time to catch up. The plans keep their order.
std::vector<StreamPlan> timetable(std::span<const Booking> bookings, double load);

}  // namespace linksmith::verify
