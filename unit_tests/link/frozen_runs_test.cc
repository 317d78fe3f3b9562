// Whole runs must never change. The digests are from a separate, earlier engine, and change only with a
// result that the changelog corrects.
#include <gtest/gtest.h>

#include <sstream>

#include "support/scenarios.h"

namespace linksmith {
namespace {

TEST(FrozenRuns, EveryByteDepartureAndCountIsAsItWasAtAnyBurstSize) {
  std::istringstream digests(content_of(LINKSMITH_SOURCE "/unit_tests/link/frozen_runs.txt"));
  std::uint64_t seed = 0;
  for (std::uint64_t digest = 0; digests >> std::hex >> digest; ++seed) {
    const std::size_t burst = seed % 3 == 0 ? 1 + seed % burst_size : 200;
    EXPECT_EQ(ScenarioRun(seed, burst).digest(), digest) << seed << ": " << Scenario(seed).topology;
  }
  EXPECT_EQ(seed, 300U);
}

}  // namespace
}  // namespace linksmith
