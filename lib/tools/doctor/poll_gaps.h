// Measures how long a loop that only reads the clock is stalled on a CPU, by interrupts or other tasks. A
// worker on that CPU is stalled at least as much.
#pragma once

#include <cstdint>

#include "core/quantities.h"

namespace linksmith::doctor {

struct PollGaps {
  unsigned cpu = 0;
  Duration watched{};
  // The total time spent in gaps longer than 10 us, and longer than 100 us.
  Duration lost_over_10us{};
  Duration lost_over_100us{};
  Duration longest{};

  void note(Duration gap) noexcept;
  double share_of(Duration lost) const noexcept { return to_seconds(lost) / to_seconds(watched); }
};

PollGaps measure_poll_gaps(unsigned cpu, Duration time);

}  // namespace linksmith::doctor
