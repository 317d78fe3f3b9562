// Each effect at an exact packet or millisecond. At 8Mbit, a byte takes a microsecond.
#include "link/rig.h"
#include "support/packets.h"

namespace linksmith {
namespace {

TEST(Patterns, AMillisecondIsHalfOpenAndCountsFromTheFirstPacket) {
  Rig rig("patterns: [{driven: time, at: 2, length: 3, end: wrap}]");
  rig.arrive(0, {arp_frame()});
  for (const std::int64_t time : {0L, ms - 1, ms, 2 * ms - 1, 2 * ms, 3'000'000'001 * ms, 3'000'000'002 * ms})
    rig.arrive_sized(7 * us + time, {64});
  EXPECT_EQ(rig.survivors(), (Numbers{0, 1, 2, 5, 7}));
}

TEST(Patterns, ACopyFollowsItsOriginalAndTakesNoPosition) {
  Rig rig(
      "rate: 8Mbit, patterns: [{effect: duplicate, at: [2, 3]}, {at: 3}, {effect: duplicate, driven: time, "
      "at: 6}]");
  rig.arrive_sized(0, {100, 1000, 100, 100});
  rig.arrive_sized(5 * ms, {100});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 2, 2, 4, 5, 5}));
  EXPECT_EQ(rig.departures(), (Times{100 * us, 1100 * us, 2100 * us, 2200 * us, 5100 * us, 5200 * us}));
  EXPECT_EQ(rig.accounts().duplicated, 2U);
}

TEST(Patterns, ADelayHoldsUntilTheNextAndThenEndsAsTold) {
  const auto delays = [](const std::string& end) {
    Rig rig("delay: 1us, patterns: [{effect: delay, length: 4, values: '2=5us,4=7us', end: " + end + "}]");
    rig.stream(0, ms, 7);
    Times times = rig.departures();
    for (std::int64_t& time : times) time = time % ms / us;
    return times;
  };
  EXPECT_EQ(delays("stop"), (Times{1, 5, 5, 7, 1, 1, 1}));
  EXPECT_EQ(delays("hold"), (Times{1, 5, 5, 7, 7, 7, 7}));
  EXPECT_EQ(delays("wrap"), (Times{1, 5, 5, 7, 1, 5, 5}));
}

TEST(Patterns, AFallingDelayKeepsOrderUnlessJitterReorders) {
  const std::string pattern = "patterns: [{effect: delay, values: '1=9ms,2=1ms'}]";
  Rig keeping(pattern);
  keeping.stream(0, ms, 2);
  EXPECT_EQ(keeping.departures(), (Times{9 * ms, 9 * ms}));
  Rig reordering("jitter_reorders: true, " + pattern);
  reordering.stream(0, ms, 2);
  EXPECT_EQ(reordering.survivors(), (Numbers{2, 1}));
  EXPECT_EQ(reordering.departures(), (Times{2 * ms, 9 * ms}));
}

TEST(Patterns, AnExemptFrameHoldsNothingUp) {
  Rig rig("delay: 1s, patterns: [{effect: delay, values: 1=1ms}]");
  rig.arrive(0, {arp_frame()});
  rig.arrive_sized(us, {64});
  EXPECT_EQ(rig.departures(), (Times{ms, ms + us}));
}

TEST(Patterns, ATimeDrivenDelayIsThatOfWhenTheFrameLeavesTheRate) {
  Rig rig("rate: 8Mbit, patterns: [{effect: delay, driven: time, values: '1=10ms,3=50ms'}]");
  rig.arrive_sized(0, {1000, 1000});  // the second leaves at 2 ms, just as the delay changes
  EXPECT_EQ(rig.departures(), (Times{11 * ms, 52 * ms}));
}

TEST(Patterns, TheRestOfAFrameGoesAtTheNewRate) {
  Rig rig("patterns: [{effect: rate, driven: time, length: 9, values: '1=8Mbit,2=4Mbit,3=0,6=3Mbit'}]");
  // 1000 bytes in the first millisecond and 500 in the second; after the standstill, 100 more take 266666.7
  // ns.
  rig.arrive_sized(0, {1600, 200, 9000});
  EXPECT_EQ(rig.departures(), (Times{5'266'667, 5'800'000, 9 * ms}));
}

TEST(Patterns, AFrameThatEndsAsAStandstillBeginsIsNotHeld) {
  Rig rig("rate: 8Mbit, patterns: [{effect: rate, driven: time, values: 2-1001=0, length: 2s}]");
  rig.arrive_sized(0, {1000, 1000});
  EXPECT_EQ(rig.departures(), (Times{ms, 1002 * ms}));
}

TEST(Patterns, ABucketKeepsItsTokensThroughAChangeOfRate) {
  Rig rig("burst: 1500, patterns: [{effect: rate, driven: time, values: '1=8Mbit,2=0,11=800kbit'}]");
  rig.arrive_sized(0, {1500, 1400});
  EXPECT_EQ(rig.departures(), (Times{0, 14 * ms}));
}

TEST(Patterns, ADataDrivenRateIsThatOfThePacketBeingSent) {
  Rig rig("rate: 8Mbit, patterns: [{effect: rate, length: 4, values: '2=800kbit,4=unlimited'}]");
  rig.arrive_sized(0, {100, 100, 100, 100, 100});
  EXPECT_EQ(rig.departures(), (Times{100 * us, 1100 * us, 2100 * us, 2100 * us, 2200 * us}));
}

TEST(Patterns, ABucketFillsAtTheRateOfTheLastPacket) {
  for (const std::string own : {"", "rate: 1Gbit, "}) {
    Rig rig(own + "burst: 2000, patterns: [{effect: rate, values: 1=8Mbit}]");
    rig.stream(0, 100 * us, 4, 1000);
    EXPECT_EQ(rig.departures(), (Times{0, 100 * us, ms, 2 * ms}));
  }
}

TEST(Patterns, AQueueInTimeFollowsTheRate) {
  Rig rig("queue: 1ms, patterns: [{effect: rate, driven: time, values: '1=8Mbit,11=2400kbit'}]");
  rig.arrive_sized(0, std::vector<std::size_t>(20, 100));
  EXPECT_EQ(rig.accounts().dropped(Drop::queue), 9U);
  rig.arrive_sized(10 * ms, std::vector<std::size_t>(20, 100));
  EXPECT_EQ(rig.accounts().dropped(Drop::queue), 9U + 16);
}

TEST(Patterns, AQueueAndALossRateCanChangeOverTime) {
  Rig rig(
      "rate: 8Mbit, patterns: [{effect: queue, driven: time, values: '1=1,6=2'}, {effect: loss-rate, driven: "
      "time, values: 9-9=100%}]");
  for (const std::int64_t time : {0L, 5 * ms, 8 * ms}) rig.arrive_sized(time, {100, 100, 100, 100});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 2, 5, 6, 7}));
}

TEST(Patterns, ABitErrorFlipsThatBitOfThatPacketAndSparesItsCopy) {
  Rig rig("patterns: [{effect: bit-error, values: '1=0,1=407,2=71999,3=512'}, {effect: duplicate, at: 2}]");
  rig.arrive_sized(0, {64, 9000, 64});
  FrameBytes first = numbered_frame(1, 64);
  first[0] ^= 0x80U;
  first[50] ^= 1U;
  FrameBytes second = numbered_frame(2, 9000);
  second.back() ^= 1U;
  EXPECT_EQ(rig.drain(),
            (std::vector<Stamped>{
                {0, first}, {0, second}, {0, numbered_frame(2, 9000)}, {0, numbered_frame(3, 64)}}));
  EXPECT_EQ(rig.accounts().corrupted, 2U);
  EXPECT_EQ(rig.pattern_result(0).bits_missed, 1U);
}

TEST(Patterns, AHeldBitErrorRepeatsEveryBitOfItsLastPosition) {
  Rig rig("patterns: [{effect: bit-error, values: '1=7,2=400,2=415', end: hold}, {at: [4, 5]}]");
  rig.stream(0, us, 7);
  for (const Stamped& frame : std::span(rig.drain()).subspan(1)) {
    FrameBytes expected = numbered_frame(number_of(frame.bytes), 64);
    expected[50] ^= 0x80U;
    expected[51] ^= 1U;
    EXPECT_EQ(frame.bytes, expected);
  }
  EXPECT_EQ(rig.out().size(), 5U);
}

TEST(Patterns, InlinePatternsAreDrawnApart) {
  const std::string drawn = "exact: 10%, length: 1000";
  Rig rig("patterns: [{" + drawn + "}, {" + drawn + "}, {effect: duplicate, " + drawn + "}]");
  rig.stream(0, us, 1000);
  // Ten of the losses should coincide, and 19 of the duplicates be lost.
  EXPECT_NEAR(static_cast<double>(rig.accounts().dropped(Drop::pattern)), 190, 9);
  EXPECT_NEAR(static_cast<double>(rig.accounts().duplicated), 81, 12);
}

TEST(Patterns, AReorderedPacketLeavesRightAfterItsFollowersThatSurvive) {
  Rig rig("delay: 1ms, patterns: [{effect: reorder, values: 2=2}, {at: 3}, {effect: duplicate, at: 4}]");
  rig.stream(0, us, 4);
  rig.arrive(3 * us, {arp_frame()});
  rig.stream(4 * us, us, 2);
  EXPECT_EQ(rig.survivors(), (Numbers{1, 4, 4, 0, 5, 2, 6}));
  EXPECT_EQ(rig.departures().at(5), ms + 4 * us);
}

TEST(Patterns, EachHeldPacketIsOvertakenByExactlyItsDistance) {
  Rig rig("patterns: [{effect: reorder, values: '1=2,2=2,5=3,6=1'}]");
  rig.stream(0, us, 9);
  EXPECT_EQ(rig.survivors(), (Numbers{3, 4, 1, 2, 7, 6, 8, 5, 9}));
}

TEST(Patterns, AHeldPacketGivesUpAndAnEarlyOneSkipsTheDelay) {
  Rig rig("delay: 5ms, patterns: [{effect: reorder, values: '2=early,3=2'}]");
  rig.stream(0, ms, 4);
  EXPECT_EQ(rig.survivors(), (Numbers{2, 1, 4, 3}));
  EXPECT_EQ(rig.departures(), (Times{ms, 5 * ms, 8 * ms, 107 * ms}));
  EXPECT_EQ(rig.accounts().reorder_timeouts, 1U);
}

TEST(Patterns, EcnMarksInPlaceOfALossWhereItCan) {
  for (const bool v6 : {false, true}) {
    Rig rig("ecn: true, loss: 100%, patterns: [{at: 4, ecn: false}]");
    rig.arrive(0, {ip_frame({.v6 = v6, .ecn = 1}), ip_frame({.v6 = v6, .ecn = 0}),
                   ip_frame({.v6 = v6, .ecn = 2}), ip_frame({.v6 = v6, .ecn = 2})});
    const Stamped marked{0, ip_frame({.v6 = v6, .ecn = 3})};
    EXPECT_EQ(rig.drain(), (std::vector{marked, marked}));
    EXPECT_EQ(rig.accounts().marked, 2U);
  }
}

TEST(Patterns, PositionsThatWereNeverReachedAreListed) {
  for (const std::string path : {"", "ecn: true, "}) {
    Rig rig(path + "patterns: [{at: [2, 3, 4, 9-2000]}]");
    rig.stream(0, ms, 3);
    const PatternResult result = rig.pattern_result(0);
    EXPECT_EQ(result.reached, 3U);
    EXPECT_EQ(result.unreached_count, 1993U);
    EXPECT_EQ(result.unreached.at(0), 4U);
    EXPECT_EQ(result.unreached.at(1), 9U);
  }
  Rig timed("patterns: [{driven: time, at: [5, 6]}]");
  timed.stream(0, ms, 1);
  EXPECT_EQ(timed.pattern_result(0, 5 * ms - 1).unreached, (std::vector<std::uint64_t>{6}));
}

TEST(Stages, APolicerDropsWhatItsBucketDoesNotCoverAndDelaysNothing) {
  Rig rig("policer: 8Mbit burst 250");
  rig.arrive_sized(0, {100, 100, 100});
  rig.arrive_sized(50 * us - 1, {100});
  rig.arrive_sized(50 * us, {100});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 2, 5}));
  EXPECT_EQ(rig.departures(), (Times{0, 0, 50 * us}));
  EXPECT_EQ(rig.accounts().dropped(drop_named("policer")), 2U);
}

TEST(Stages, CellsAreChargedWhole) {
  Rig rig("rate: 8Mbit, overhead: -4, cell: 48 overhead 5");
  rig.arrive_sized(0, {100, 101});
  EXPECT_EQ(rig.departures(), (Times{106 * us, 265 * us}));
}

TEST(Stages, SlotsKeepTheirBeatAndTheirBudgets) {
  Rig rig("slot: 10ms packets 3 bytes 1000");
  rig.arrive_sized(ms, {64, 64, 64, 900, 900, 64});
  rig.arrive_sized(35 * ms, {64});
  rig.arrive_sized(95 * ms, {64});
  EXPECT_EQ(rig.departures(),
            (Times{11 * ms, 11 * ms, 11 * ms, 21 * ms, 21 * ms, 31 * ms, 41 * ms, 105 * ms}));
}

TEST(Stages, FramesThatWaitForASlotFillTheQueue) {
  Rig rig("slot: 10ms packets 1, queue: 2");
  rig.stream(0, 4 * ms, 6);
  EXPECT_EQ(rig.survivors(), (Numbers{1, 2, 4, 6}));
}

}  // namespace
}  // namespace linksmith
