// Cursors and draws, from just short of each position at which they could wrap.
#include <gtest/gtest.h>

#include "link/pattern/cursor.h"
#include "link/pattern/generators.h"
#include "model/pattern_files/pattern_file.h"
#include "support/edges.h"

namespace linksmith {
namespace {

TEST(LongRun, AWrappingCursorKeepsItsPhase) {
  const Pattern pattern = pattern_at({.end = PatternEnd::wrap, .length = 10}, {{3, 3}, {10, 10}});
  PatternCursor cursor(pattern);
  for (const std::uint64_t edge : counter_edges) {
    cursor.seek(edge - 15);
    for (std::uint64_t position = edge - 15; position < edge + 15; ++position) {
      if (position % 10 != 3 && position % 10 != 0) continue;
      ASSERT_EQ(cursor.hit(), position);
      cursor.advance();
    }
  }
}

TEST(LongRun, AHoldingCursorRepeatsItsLastHit) {
  const Pattern pattern = pattern_at({.end = PatternEnd::hold, .length = 10}, {{10, 10}});
  PatternCursor cursor(pattern);
  for (const std::uint64_t edge : counter_edges) {
    cursor.seek(edge - 2);
    for (std::uint64_t position = edge - 2; position <= edge + 2; ++position, cursor.advance())
      ASSERT_EQ(cursor.hit(), position);
  }
}

TEST(LongRun, AStoredPatternKeepsItsFarthestPositions) {
  std::vector<Range> ranges;
  ranges.reserve(counter_edges.size());
  for (const std::uint64_t edge : counter_edges) ranges.push_back({edge - 1, edge});
  const Pattern pattern = decode_pattern(encode_pattern(pattern_at({.length = longest_pattern}, ranges)));
  PatternCursor cursor(pattern);
  for (const std::uint64_t edge : counter_edges) {
    for (std::uint64_t position = edge - 1; position <= edge; ++position, cursor.advance())
      ASSERT_EQ(cursor.hit(), position);
  }
  EXPECT_EQ(cursor.hit(), no_position);
}

// A separate implementation of SplitMix64 gave the values.
TEST(LongRun, ADrawTakesEveryBitOfItsPosition) {
  const DrawStream draws(0, {});
  EXPECT_EQ(draws.at(1ULL << 31U), 0xc051d9eb6c8fad4eU);
  EXPECT_EQ(draws.at(1ULL << 32U), 0xbeeb67eaf1fc5e61U);
  EXPECT_EQ(draws.at((1ULL << 53U) + 1), 0x8c1a1d6765387bc7U);
}

TEST(LongRun, ACorrelatedDrawRepeatsItsNeighbour) {
  const DrawStream draws(1, {});
  for (const std::uint64_t edge : counter_edges) {
    CorrelatedDraws correlated(draws);
    for (std::uint64_t position = edge - 2; position <= edge + 2; ++position)
      EXPECT_EQ(correlated.at(position, Chance(Probability{1})), draws.at(edge - 2)) << position;
  }
}

TEST(LongRun, BytesInATimeOutgrowSixtyFourBitsOnTheWay) {
  EXPECT_EQ(bytes_in({400'000'000'000}, std::chrono::days(3650)), 15'768'000'000'000'000'000U);
}

}  // namespace
}  // namespace linksmith
