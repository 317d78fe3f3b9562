#include "core/draw.h"

#include <gtest/gtest.h>

namespace linksmith {
namespace {

// With no name and seed 0 the key is 0, so these are SplitMix64's published first outputs.
TEST(Draws, AreSplitMix64) {
  const DrawStream draws(0, {});
  EXPECT_EQ(draws.at(1), 0xe220a8397b1dcdafU);
  EXPECT_EQ(draws.at(2), 0x6e789e6aa1b965f4U);
  EXPECT_EQ(draws.at(3), 0x06c45d188009454fU);
}

TEST(Draws, NamesDoNotRunTogether) {
  EXPECT_NE(DrawStream(7, {"ab", "c"}).at(1), DrawStream(7, {"a", "bc"}).at(1));
  EXPECT_NE(DrawStream(7, {"a", ""}).at(1), DrawStream(7, {"a"}).at(1));
  EXPECT_NE(DrawStream(7, {"a"}).at(1), DrawStream(8, {"a"}).at(1));
}

TEST(Draws, ChanceIsExactAtItsEnds) {
  EXPECT_FALSE(Chance(Probability{0}).happens(0));
  EXPECT_TRUE(Chance(Probability{1}).happens(~std::uint64_t{0}));
}

TEST(Draws, ChanceHasItsMeanAndNoMemory) {
  const DrawStream draws(1, {"loss"});
  const Chance chance(Probability{0.1});
  int hits = 0;
  int pairs = 0;
  for (std::uint64_t position = 1; position <= 1'000'000; ++position) {
    if (!chance.happens(draws.at(position))) continue;
    ++hits;
    if (chance.happens(draws.at(position + 1))) ++pairs;
  }
  // Four standard deviations each.
  EXPECT_NEAR(hits, 100'000, 1200);
  EXPECT_NEAR(pairs, 10'000, 440);
}

}  // namespace
}  // namespace linksmith
