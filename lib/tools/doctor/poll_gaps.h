// The time that a CPU takes away from a loop which does nothing but read the clock. No worker there can do
// better.
#pragma once

#include <cstdint>

#include "core/quantities.h"

namespace linksmith::doctor {

struct PollGaps {
  unsigned cpu = 0;
  Duration watched{};
  // In gaps longer than these.
  Duration lost_over_10us{};
  Duration lost_over_100us{};
  Duration longest{};

  void note(Duration gap) noexcept;
  double share_of(Duration lost) const noexcept { return to_seconds(lost) / to_seconds(watched); }
};

PollGaps measure_poll_gaps(unsigned cpu, Duration time);

}  // namespace linksmith::doctor
