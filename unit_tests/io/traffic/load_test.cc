#include "io/traffic/load.h"

#include <random>
#include <set>

#include "io/traffic/pacer.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

TEST(QueueThroughputs, AddUpToThatOfOneQueue) {
  // A frame every 100 ms, on three queues in turn.
  std::array<Throughput, 3> queues;
  for (std::size_t i = 0; i < 20; ++i) queues.at(i % 3).add(1, 101, Time(1h + static_cast<int>(i) * 100ms));
  Throughput all;
  for (const std::size_t queue : {1U, 0U, 2U}) all += queues.at(queue);
  EXPECT_DOUBLE_EQ(all.frames_a_second().value(), 10);
  EXPECT_DOUBLE_EQ(all.wire_rate().value(), 10'000);
}

TEST(LoadFrame, FitsTheShortestFrameAndShowsAnyFlippedBitOfItsMark) {
  std::array<std::uint8_t, 60> frame{};
  write_probe_headers(frame, frame.size(), 0, 1);
  EXPECT_EQ(read_load_mark(frame), std::nullopt);
  const LoadMark mark{0xabcdef, 0xff'1234'5678, Time(1234567890123ns)};
  write_load_mark(frame.data(), mark);
  EXPECT_EQ(read_load_mark(frame), mark);
  EXPECT_EQ(read_load_mark(Bytes(frame).first(59)), std::nullopt);
  for (std::size_t bit = 42UL * 8; bit < frame.size() * 8; ++bit) {
    auto damaged = frame;
    damaged.at(bit / 8) ^= static_cast<std::uint8_t>(1U << bit % 8);
    EXPECT_EQ(read_load_mark(damaged), std::nullopt) << bit;
  }
}

TEST(LoadFrame, KeepsItsFormatForOtherReleases) {
  std::array<std::uint8_t, 60> frame{};
  write_load_mark(frame.data(), {0x010203, 0x04'0506'0708, Time(0x1112'1314'1516'1718ns)});
  // The check is the exclusive or of the eight words and 0x6c73.
  EXPECT_EQ(std::vector(frame.begin() + 42, frame.end()),
            (std::vector<std::uint8_t>{3, 2, 1, 8, 7, 6, 5, 4, 0x18, 0x17, 0x16, 0x15, 0x14, 0x13, 0x12, 0x11,
                                       0x7b, 0x64}));
}

TEST(SequenceTracker, AgreesWithASetOfAllNumbersAcrossTheWrap) {
  constexpr std::uint64_t wrap = std::uint64_t{1} << LoadMark::sequence_bits;
  constexpr std::uint64_t window = 512;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    SequenceTracker tracker(window);
    SequenceCounts expected;
    std::set<std::uint64_t> seen;
    std::uint64_t next = std::array{wrap, wrap + 70, 2 * wrap - 900}.at(seed % 3);
    for (int step = 0; step < 3000; ++step) {
      const std::uint64_t kind = random() % 100;
      if (kind < 3) next += random() % (kind == 0 ? 2000 : 70);
      const std::uint64_t number =
          kind > 85 && step != 0 ? next - 1 - random() % (kind > 97 ? 900 : 90) : next++;
      const bool too_old = !seen.empty() && *seen.rbegin() + 1 > number + window - 64;
      const bool behind = !seen.empty() && number < *seen.rbegin();
      const bool fresh = !too_old && seen.insert(number).second;
      expected.unplaced += too_old ? 1 : 0;
      expected.duplicated += !too_old && !fresh ? 1 : 0;
      expected.reordered += fresh && behind ? 1 : 0;
      ASSERT_EQ(tracker.note(number % wrap), fresh) << "seed " << seed << ", step " << step;
    }
    expected.received = seen.size();
    expected.missing = *seen.rbegin() + 1 - *seen.begin() - seen.size();
    ASSERT_TRUE(tracker.counts() == expected) << "seed " << seed;
  }
}

TEST(Pacer, KeepsTheMeanRateAndMakesUpAPauseGently) {
  const Time start(1h);
  Pacer pacer(even_gaps, 1e6, 1s, start, CatchUp::promptly);
  std::uint64_t sent = 0;
  std::uint64_t largest = 0;
  for (Duration time = 0s; time <= 100ms; time += time == 10ms ? 2ms : 500ns) {
    const std::uint64_t due = pacer.due(start + time, 1000);
    pacer.note_sent(due);
    sent += due;
    largest = std::max(largest, due);
    ASSERT_LE(sent, static_cast<std::uint64_t>(time / 1us) + 1);
    if (time == 13ms) {
      EXPECT_NEAR(static_cast<double>(sent), 10'000 + 23 + 1125, 3);
    }
  }
  EXPECT_NEAR(static_cast<double>(sent), 100'001, 1);
  EXPECT_EQ(largest, 22U);  // the 20 us that do not count as a pause, and an eighth
}

TEST(Pacer, FramesThatThePortRefusedDoNotPileUp) {
  Pacer pacer(even_gaps, 1e6, 1s, Time(), CatchUp::promptly);
  for (Duration time = 0s; time < 10ms; time += 1us) pacer.due(Time(time), 1000);
  EXPECT_EQ(pacer.due(Time(10ms), 1000), 23U);
}

TEST(Load, SizesIncludeTheFcsAndBitRatesAreThoseOfTheWire) {
  const LoadPlan smallest{parse_load_size("64")};
  EXPECT_EQ(smallest.lengths, std::vector<std::uint32_t>{60});
  EXPECT_NEAR(parse_load_rate("10Gbit", smallest.lengths).value_or(0), 14'880'952.4, 0.1);
  EXPECT_EQ(parse_load_rate("1.5 Mpps", smallest.lengths), 1.5e6);
  EXPECT_EQ(parse_load_rate("20kpps", smallest.lengths), 20e3);
  EXPECT_EQ(parse_load_rate("MAX", smallest.lengths), std::nullopt);
  EXPECT_DOUBLE_EQ(mean_wire_bits(parse_load_size("IMIX")), 8 * (20 + (7 * 64 + 4 * 570 + 1518) / 12.0));
  EXPECT_TRUE(contains(refusal([&] { parse_load_rate("100", smallest.lengths); }), "100pps or 100Mbit"));
  EXPECT_TRUE(contains(refusal([] { parse_load_size("63"); }), "from 64 to 9018"));
}

TEST(Load, ARateLeavesOutTheFirstBurstAndAShortfallSpoilsTheResult) {
  Throughput sent;
  sent.add(10, 600, Time(1s));
  EXPECT_EQ(sent.frames_a_second(), std::nullopt);
  sent.add(500, 30'000, Time(1500ms));
  EXPECT_EQ(sent.frames_a_second(), 1000);
  EXPECT_EQ(sent.wire_rate(), 1000 * 84 * 8);
  LoadResult result{sent, {}, {}};
  result.judge({.frames_a_second = 1020}, 500ms);
  EXPECT_TRUE(result.warnings.empty());
  result.judge({.frames_a_second = 2040}, 500ms);
  EXPECT_TRUE(contains(result.warnings.at(0), "only 50% of the rate"));
  result.judge({.frames_a_second = 2040, .count = 510}, 500ms);
  EXPECT_EQ(result.warnings.size(), 2U);
  result.judge({}, 2s);
  EXPECT_TRUE(contains(result.warnings.at(2), "took no frame for 1.5 s"));
  sent.add(100, 6000, Time(1600ms));
  sent.restart();
  sent.add(30, 1800, Time(2600ms));
  EXPECT_EQ(sent.frames, 640U);
  EXPECT_EQ(sent.frames_a_second(), 30);
  EXPECT_EQ(sent.wire_rate(), 30 * 84 * 8);
  LoadResult silence{{}, LoadArrivals{}, {}};
  silence.judge({}, 0s);
  EXPECT_TRUE(contains(silence.warnings.at(0), "no frame of a load came"));
}

TEST(LoadResult, NamesTheCauseOfAShortfallAndOfSilence) {
  const auto warnings = [](std::uint64_t sent, Duration paused, std::uint64_t came, Duration expected = {}) {
    LoadResult result{Throughput{.frames = sent}, LoadArrivals{}, {}, paused};
    result.arrivals->flow.frames = came;
    result.judge({.frames_a_second = 1000, .expected = expected}, 1s);
    return result.warnings;
  };
  EXPECT_TRUE(contains(warnings(600, 450ms, 600).at(0), "paused for 450 ms"));
  EXPECT_TRUE(contains(warnings(600, 1ms, 600).at(0), "lower --rate"));
  EXPECT_TRUE(contains(warnings(1000, 0s, 0).at(0), "--expect"));
  EXPECT_TRUE(warnings(1000, 0s, 0, 1s).empty());
}

TEST(LoadResult, WhatTheTestersPortMissedIsNotLost) {
  LoadResult result{Throughput{.frames = 100}, LoadArrivals{}, {}};
  result.arrivals->sequence.received = 90;
  result.arrivals->missed = 7;
  EXPECT_EQ(result.lost(), 3U);
}

}  // namespace
}  // namespace linksmith
