// For the few tests that measure a rate or a delay with threads that must have their CPUs to themselves.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/machine.h"
#include "tools/doctor/poll_gaps.h"

namespace linksmith {

// Spins on each CPU in turn. Says which one something else took for over a quarter of that time; empty if
// none.
inline std::string stolen_cpu() {
  for (const unsigned cpu : allowed_cpus()) {
    const doctor::PollGaps gaps = doctor::measure_poll_gaps(cpu, std::chrono::milliseconds(200));
    if (const double share = gaps.share_of(gaps.lost_over_100us); share > 0.25)
      return fmt::format("a loop on CPU {} lost {:.0f}% of its time before the test began", cpu, 100 * share);
  }
  return "";
}

}  // namespace linksmith

// The evidence is taken before the test, so it cannot depend on how the test would turn out.
#define SKIP_IF_CPUS_ARE_STOLEN() \
  if (const std::string evidence = stolen_cpu(); !evidence.empty()) GTEST_SKIP() << evidence
