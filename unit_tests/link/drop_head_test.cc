// At 8 Mbit/s, a byte takes a microsecond.
#include "link/rig.h"

namespace linksmith {
namespace {

TEST(DropHead, AFullQueueDropsItsOldestButNotTheFrameBeingSent) {
  Rig rig("rate: 8Mbit, queue: 2, aqm: drop-head");
  rig.arrive_sized(0, {1000, 1000, 1000, 1000, 1000});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 4, 5}));
  EXPECT_EQ(rig.departures(), (Times{ms, 2 * ms, 3 * ms}));
  EXPECT_EQ(rig.accounts().dropped(Drop::queue), 2U);
}

TEST(DropHead, AsManyGoAsTheNewFrameNeedsAndNoneForOneThatCannotFit) {
  Rig rig("rate: 8Mbit, queue: 1000B, aqm: drop-head");
  rig.arrive_sized(0, {100, 300, 300, 300, 600, 1001});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 4, 5}));
}

TEST(DropHead, AFrameThatWaitsForTokensIsStillInTheQueue) {
  Rig rig("rate: 8Mbit, burst: 1000B, queue: 1, aqm: drop-head");
  rig.arrive_sized(0, {1000, 1000});
  rig.arrive_sized(300 * us, {200});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 3}));
  EXPECT_EQ(rig.departures(), (Times{0, 300 * us}));
}

TEST(DropHead, AFrameThatItDropsWasNotReordered) {
  Rig rig("rate: 8Mbit, queue: 1, aqm: drop-head, patterns: [{effect: reorder, values: 2=1}]");
  rig.arrive_sized(0, {1000, 1000, 1000});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 3}));
  EXPECT_EQ(rig.accounts().reordered, 0U);
}

TEST(DropHead, ItSparesTheEmulatorsOwnProbes) {
  struct Taker final : InternalProbeSink {
    void take(Bytes /*probe*/, Time /*due*/) noexcept override { ++count; }
    int count = 0;
  } probe_sink;
  Rig rig("rate: 8Mbit, queue: 2, aqm: drop-head");
  rig.arrive_sized(0, {1000});
  EXPECT_TRUE(
      rig.direction().inject(rig.store().make(FrameBytes(internal_probe_length)), at(0), 0, probe_sink));
  rig.arrive_sized(0, {1000, 1000, 1000});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 4}));
  EXPECT_EQ(probe_sink.count, 1);
}

}  // namespace
}  // namespace linksmith
