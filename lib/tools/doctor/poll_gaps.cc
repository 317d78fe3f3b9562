#include "tools/doctor/poll_gaps.h"

#include <algorithm>
#include <future>

#include "core/machine.h"

namespace linksmith::doctor {

void PollGaps::note(Duration gap) noexcept {
  watched += gap;
  if (gap > std::chrono::microseconds(10)) lost_over_10us += gap;
  if (gap > std::chrono::microseconds(100)) lost_over_100us += gap;
  longest = std::max(longest, gap);
}

PollGaps measure_poll_gaps(unsigned cpu, Duration time) {
  const auto spin = [&] {
    set_thread_affinity({&cpu, 1});
    PollGaps gaps{cpu};
    for (Time before = machine_time(), now; gaps.watched < time; before = now)
      gaps.note((now = machine_time()) - before);
    return gaps;
  };
  return std::async(std::launch::async, spin).get();
}

}  // namespace linksmith::doctor
