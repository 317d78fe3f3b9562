#include "link/memory_need.h"
#include "link/rig.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

// At 8Mbit, a byte takes a microsecond.

TEST(Direction, WithNoSettingsPassesFramesAtOnce) {
  Rig rig("");
  rig.arrive_sized(5, {64, 9000, 65535});
  EXPECT_EQ(rig.drain(),
            (std::vector<Stamped>{
                {5, numbered_frame(1, 64)}, {5, numbered_frame(2, 9000)}, {5, numbered_frame(3, 65535)}}));
}

TEST(Direction, DelayStartsWhenTheLastBitHasLeft) {
  Rig rig("rate: 8Mbit, delay: 20ms");
  rig.arrive_sized(0, {1000, 100});
  rig.arrive_sized(1'050'000, {500});  // waits for the second
  rig.arrive_sized(9'000'000, {64});   // finds the link idle
  EXPECT_EQ(rig.departures(), (Times{21'000'000, 21'100'000, 21'600'000, 29'064'000}));
}

TEST(Direction, NothingLeavesANanosecondEarly) {
  Rig rig("rate: 8Mbit, delay: 1ms");
  rig.arrive_sized(0, {100});
  EXPECT_EQ(rig.poll(at(1'099'999)), 0U);
  EXPECT_EQ(rig.poll(at(1'100'000)), 1U);
}

TEST(Direction, FractionsOfANanosecondAreCarriedAndRoundedUp) {
  // 84 bytes at 400 Gbit/s take 1.68 ns.
  Rig rig("rate: 400Gbit, overhead: 24");
  rig.arrive_sized(0, {60, 60, 60, 60, 60});
  EXPECT_EQ(rig.departures(), (Times{2, 4, 6, 7, 9}));
}

TEST(Direction, TheSlowestRateAndTheLongestDelay) {
  Rig rig("rate: 1kbit, delay: 60s");
  rig.arrive_sized(1'800'000'000'000'000'000, {1500, 1500});
  EXPECT_EQ(rig.departures(), (Times{1'800'000'072'000'000'000, 1'800'000'084'000'000'000}));
}

TEST(Direction, ABucketStartsFullAndFillsNoFurther) {
  Rig rig("rate: 8Mbit, burst: 2500");
  rig.arrive_sized(0, {1000, 1000, 1000, 1000});
  rig.arrive_sized(100'000'000, {1000, 1000, 1000});
  EXPECT_EQ(rig.departures(), (Times{0, 0, 500'000, 1'500'000, 100'000'000, 100'000'000, 100'500'000}));
}

TEST(Direction, AFrameLargerThanTheBucketWaitsForAFullOneAndLeavesADebt) {
  Rig rig("rate: 8Mbit, burst: 500");
  rig.arrive_sized(0, {100, 1500, 100});
  EXPECT_EQ(rig.departures(), (Times{0, 100'000, 1'200'000}));
}

TEST(Direction, TheQueueDoesNotCountTheFrameBeingSent) {
  Rig rig("queue: 2, rate: 8Mbit");
  rig.arrive_sized(0, {100, 100, 100, 100});
  rig.arrive_sized(99'999, {100});
  rig.arrive_sized(100'000, {100, 100});  // at equal times the departure comes first
  EXPECT_EQ(rig.survivors(), (Numbers{1, 2, 3, 6}));
  EXPECT_EQ(rig.accounts().dropped(Drop::queue), 3U);
}

TEST(Direction, AQueueInBytesAdmitsWholeFramesWithTheirOverhead) {
  Rig rig("queue: 300B, rate: 8Mbit, overhead: 24");
  rig.arrive_sized(0, {1000, 176, 77, 76, 64});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 2, 4}));
}

TEST(Direction, WithoutAQueueOnlyFramesThatNeedNotWaitPass) {
  Rig serialiser("queue: 0, rate: 8Mbit");
  serialiser.arrive_sized(0, {100, 100});
  serialiser.arrive_sized(100'000, {100});
  EXPECT_EQ(serialiser.survivors(), (Numbers{1, 3}));
  Rig bucket("queue: 0, rate: 8Mbit, burst: 270");
  bucket.arrive_sized(0, {100, 100, 100, 70});
  EXPECT_EQ(bucket.survivors(), (Numbers{1, 2, 4}));
}

TEST(Direction, TheDelayLineIsApartFromTheQueue) {
  Rig rig("queue: 1, rate: 8Mbit, delay: 10s");
  for (std::int64_t i = 0; i < 5000; ++i) rig.arrive_sized(i * 100'000, {100});
  EXPECT_EQ(rig.accounts().in_flight, 5000U);
  EXPECT_EQ(rig.drain().size(), 5000U);
}

TEST(Direction, PositionsCountEveryFrameThatEntersButNotExemptOnes) {
  Rig rig("mtu: 1500, patterns: [{at: 1}, {at: 4}]");
  rig.arrive(0, {arp_frame()});
  rig.arrive_sized(0, {64, 64, 2000, 64, 64});
  EXPECT_EQ(rig.survivors(), (Numbers{0, 2, 5}));
  EXPECT_EQ(rig.accounts().dropped(Drop::pattern), 2U);
  EXPECT_EQ(rig.accounts().dropped(Drop::mtu), 1U);
}

TEST(Direction, ExemptFramesWaitButDrawNothing) {
  Rig rig("loss: 100%, rate: 8Mbit, delay: 5ms, jitter: 4ms");
  rig.arrive(0, {numbered_frame(1, 64), arp_frame()});
  EXPECT_EQ(rig.drain(), (std::vector<Stamped>{{5'042'000, arp_frame()}}));
  Rig strict("exempt: none, loss: 100%");
  strict.arrive(0, {arp_frame()});
  EXPECT_EQ(strict.accounts().dropped(Drop::loss), 1U);
}

TEST(Direction, TheMtuLeavesRoomForTags) {
  Rig rig("mtu: 1500");
  const FrameBytes tagged{0x81, 0, 0, 1, 8, 0};
  rig.arrive(
      0, {numbered_frame(1, 1514), numbered_frame(2, 1515), numbered_frame(3, 1518, tagged),
          numbered_frame(4, 1519, tagged), numbered_frame(5, 1522, FrameBytes{0x88, 0xa8, 0, 1} + tagged)});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 3, 5}));
}

TEST(Direction, JitterIsUniformAndNeverNegative) {
  Rig rig("delay: 1ms, jitter: 2ms, jitter_reorders: true");
  rig.arrive_sized(0, std::vector<std::size_t>(40'000, 64));
  const Times times = rig.departures();
  EXPECT_EQ(times.front(), 0);
  EXPECT_LE(times.back(), 3'000'000);
  // A quarter in each; four standard deviations are 346.
  for (const std::int64_t quarter : {1, 2, 3}) {
    const auto within = std::ranges::upper_bound(times, (quarter - 1) * 1'000'000) - times.begin();
    EXPECT_NEAR(static_cast<double>(within), 10'000.0 * static_cast<double>(quarter), 400);
  }
}

TEST(Direction, AHeldSmallFrameTakes88Bytes) {
  Rig rig(link_with("delay: 60s"), mebibyte);
  rig.arrive_sized(0, std::vector<std::size_t>(20'000, 64));
  const Accounts accounts = rig.accounts();
  EXPECT_EQ(accounts.in_flight, 64U * 186);  // 186 records of 88 bytes in each chunk of 16 KiB
  EXPECT_EQ(accounts.dropped(Drop::memory), 20'000 - accounts.in_flight);
  rig.drain();
  rig.arrive_sized(61'000'000'000, {64});
  EXPECT_EQ(rig.accounts().in_flight, 1U);
}

TEST(Direction, ThePlannedMemoryCarriesASaturatedLinkAtAnyLength) {
  for (const char* const keys :
       {"rate: 800Mbit, delay: 10ms, jitter: 5ms",
        "rate: 800Mbit, delay: 10ms, jitter: 5ms, jitter_reorders: true",
        "rate: 100Mbit, delay: 4ms, jitter: 2ms, distribution: pareto, duplicate: 5%, aqm: codel target 10us "
        "interval 100us",
        "rate: 1Mbit, patterns: [{effect: rate, driven: time, values: 3=200Mbit}, {effect: delay, values: "
        "9=15ms}]",
        "rate: 1Mbit, patterns: [{effect: trigger, at: 2, set: {rate: 200Mbit}}, {effect: trigger, at: 3, "
        "set: {delay: 15ms}}]",
        "rate: 1Mbit, delay: 30ms, aqm: codel target 1us interval 1us",
        "rate: 20Mbit, delay: 30ms, aqm: drop-head",
        "patterns: [{effect: rate, driven: time, values: 2-30=0}]",
        "rate: 200Mbit, reorder: 10% distance 30000, reorder_timeout: 10ms, slot: 1ms max 5ms"}) {
    const DirectionSettings settings = link_with(std::string("queue: 100, ") + keys);
    for (const std::int64_t length : {42, 49, 64, 513, 1514, 8161, 9000}) {
      // No frame may stay in its buffer, which is the worst case.
      Rig rig(settings, WorstCase(settings).memory_need(9022).value_or(0), 0);
      for (std::int64_t time = 0; time < 40'000'000; time += length * 7) {
        rig.drain(at(time));
        rig.arrive_sized(time, {static_cast<std::size_t>(length)});
      }
      EXPECT_EQ(rig.accounts().dropped(Drop::memory), 0U) << length << keys;
      EXPECT_GT(rig.accounts().dropped(Drop::queue) + rig.accounts().dropped(Drop::aqm), 0U)
          << length << keys;
    }
  }
}

TEST(RateLimiter, DoesNotDriftOverADay) {
  // A prime, so that no frame takes a whole number of nanoseconds.
  constexpr std::uint64_t rate = 1'000'003;
  for (const std::uint64_t burst : {0U, 3000U}) {
    pipeline::RateLimiter stage({rate}, burst);
    std::uint64_t bytes = 0;
    Time left{};
    for (std::uint32_t frame = 0; left < Time(24h); ++frame) {
      const std::uint32_t length = frame % 3 == 0 ? 577 : 1514;
      stage.set_length(length);
      left = stage.send(Time{}, stage.ready(Time{}));
      bytes += length;
    }
    const Uint128 exact = Uint128{bytes - burst} * 8'000'000'000U;
    EXPECT_EQ(left, at(static_cast<std::int64_t>((exact + rate - 1) / rate)));
  }
}

TEST(Queue, ByDefaultItHoldsABdpOrAThousandPackets) {
  const auto queued = [](const std::string& keys, std::size_t length) {
    Rig rig(keys);
    rig.stream(0, 0, 3000, length);
    return 2999 - rig.accounts().dropped(Drop::queue);
  };
  for (const std::string path : {"", ", flows: [{match: udp}]"}) {
    // 100 Mbit/s for 200 ms are 2.5 MB.
    EXPECT_EQ(queued("rate: 100Mbit, delay: 100ms" + path, 1250), 2000U);
    EXPECT_EQ(queued("rate: 100Mbit, delay: 10ms" + path, 1250), 1000U);
    EXPECT_EQ(queued("rate: 100Mbit, delay: 10ms" + path, 64), 1000U);
    EXPECT_EQ(queued("rate: 100Mbit, delay: 100ms, queue: 1000" + path, 1250), 1000U);
  }
}

TEST(Overhead, EthernetChargesThePaddingOfShortFrames) {
  for (const std::string path : {"", ", flows: [{match: udp}]"}) {
    Rig rig("rate: 8Mbit, overhead: ethernet" + path);
    rig.arrive_sized(0, {42, 60, 61});
    EXPECT_EQ(rig.departures(), (Times{84 * us, 168 * us, 253 * us}));
  }
}

TEST(Queue, ADefaultOneFollowsAnEventThatChangesTheOppositeDelay) {
  Rig rig(settings_for(seeded(one_link("rate: 100Mbit") +
                              "events: [{at: 1s, link: wan, direction: forward, set: {delay: 200ms}}]"))
              .at(1));
  rig.scheduler().begin(at(0));
  rig.stream(0, 0, 3000, 1250);
  EXPECT_EQ(rig.accounts().dropped(Drop::queue), 1999U);
  rig.stream(2000 * ms, 0, 3000, 1250);
  EXPECT_EQ(rig.accounts().dropped(Drop::queue), 1999U + 999);
}

TEST(DefaultQueue, CoversTheDelaysOfRulesAndPatterns) {
  const auto admitted = [](const std::string& keys) {
    Rig rig(keys);
    rig.arrive_sized(0, std::vector<std::size_t>(3000, 1250));
    return rig.accounts().in_flight - 1;
  };
  // 200 Mbit/s for 100 ms are 2000 of these frames.
  for (const std::string keys :
       {"rate: 200Mbit, delay: 50ms", "rate: 200Mbit, flows: [{match: ether proto 0x88b5, delay: 50ms}]",
        "flows: [{match: ether proto 0x88b5, rate: 200Mbit, delay: 50ms}]",
        "rate: 200Mbit, patterns: [{effect: delay, values: 1=50ms}]",
        "rate: 200Mbit, patterns: [{effect: delay, length: 999, values: '1=50ms,50=200ms,55=50ms'}]"})
    EXPECT_EQ(admitted(keys), 2000U) << keys;
  EXPECT_EQ(admitted("rate: 200Mbit, flows: [{match: udp, rate: 1Mbit, delay: 50ms}]"), 1000U);
}

}  // namespace
}  // namespace linksmith
