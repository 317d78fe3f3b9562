// Chooses the start time of each stream of a measurement.
#pragma once

#include <span>
#include <vector>

#include "io/probe/stream.h"

namespace linksmith::verify {

// A stream has exclusive use of a leg for `seconds`, starting `from` seconds after the stream does.
struct LegReservation {
  std::uint32_t leg;
  double from;
  double seconds;
};

struct StreamRequest {
  StreamPlan plan;
  std::vector<LegReservation> reservations{};
  double frames = 1;  // frames that the machine must forward for each probe
};

// Starts each stream, longest first, as soon as its legs are free and the total fits within `load` frames per
// second. Starts are staggered. A stream that exceeds the load by itself runs alone, and the machine then
// gets time to catch up. The plans are returned in the order of the requests.
std::vector<StreamPlan> schedule_streams(std::span<const StreamRequest> requests, double load);

}  // namespace linksmith::verify
