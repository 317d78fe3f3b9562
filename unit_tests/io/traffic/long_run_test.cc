// The testers' clocks, numbers and counts, from just short of each place where they could wrap.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "core/statistics/hypothesis_tests.h"
#include "io/probe/pauses.h"
#include "io/probe/stream_run.h"
#include "io/traffic/frame_maker.h"
#include "io/traffic/latencies.h"
#include "io/traffic/load.h"
#include "io/traffic/pacer.h"
#include "io/worker/lateness_log.h"
#include "io/worker/probe_watch.h"
#include "support/edges.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

using FilledBuckets = std::vector<std::pair<Duration, std::uint64_t>>;

TEST(LongRun, ALoadsFramesAreCountedThroughTheirNumbersWraps) {
  for (const std::uint64_t edge : {1ULL << 31U, 1ULL << 32U, 1ULL << 40U, 1ULL << 53U}) {
    SequenceTracker tracker(128);
    std::array<std::uint8_t, 60> frame{};
    write_probe_headers(frame, frame.size(), 0, 1);
    for (const std::uint64_t number : {edge - 3, edge - 2, edge, edge - 1, edge - 1, edge + 3}) {
      write_load_mark(frame.data(), {7, number, Time(Duration(number))});
      const LoadMark mark = read_load_mark(frame).value_or(LoadMark{});
      EXPECT_EQ(mark, (LoadMark{7, number % (1ULL << 40U), Time(Duration(number))}));
      tracker.note(mark.sequence);
    }
    EXPECT_EQ(tracker.counts(),
              (SequenceCounts{.received = 5, .reordered = 1, .duplicated = 1, .missing = 2}))
        << edge;
  }
}

TEST(LongRun, ALedgerCountsGapsOverSeveralLaps) {
  SequenceTracker tracker(128);
  for (std::uint64_t quarter = 0; quarter <= 12; ++quarter) EXPECT_TRUE(tracker.note(quarter % 4 << 38U));
  EXPECT_EQ(tracker.counts(), (SequenceCounts{.received = 13, .missing = (12ULL << 38U) - 12}));
}

TEST(LongRun, ATrialsFramesKeepTheirNumbersSizesAndFlows) {
  const FrameMaker maker(TestTraffic{.lengths = {60, 61, 62}, .flows = 7}, 0, {});
  for (const std::uint64_t edge : counter_edges) {
    FrameMaker::Cursor cursor = maker.at(edge - 3);
    for (std::uint64_t number = edge - 3; number < edge + 3; ++number) {
      std::array<std::uint8_t, 64> frame{};
      const std::uint32_t length = maker.length(cursor);
      maker.write(frame.data(), cursor, 9, {});
      EXPECT_EQ(length, 60 + number % 3);
      EXPECT_EQ(load16(frame, 34), 1024 + number % 7);
      const TrialMark mark = TrialMark::read(&frame.at(length - TrialMark::size), 9).value_or(TrialMark{});
      // The frame before it may be on either side of the edge.
      EXPECT_EQ(mark.number_near(edge - 1'000'000'000), number);
      EXPECT_EQ(mark.number_near(edge + 1'000'000'000), number);
    }
  }
}

TEST(LongRun, ATrialsFramesKeepTheirAges) {
  for (unsigned bits = 31; bits <= 62; ++bits) {
    const Time sent(Duration((std::int64_t{1} << bits) - 1));
    const TrialMark mark = TrialMark::of(9, 0, sent);
    for (const Duration age : {0ns, 1ns, 2ns, 67'000'000'000ns})
      EXPECT_EQ(mark.age_at(sent + age), age) << bits;
    EXPECT_EQ(mark.age_at(sent - 1ns), 0ns) << bits;
  }
}

TEST(LongRun, APacerIsExactPastFourBillionFrames) {
  const Time start = Time(Duration(clock_edges.back())) - 1s;
  Pacer pacer(even_gaps, 1e9, 6s, start, CatchUp::promptly);
  pacer.note_sent(pacer.due(start, 1));
  for (Duration time = 20us; time <= 5s; time += 20us) {
    ASSERT_EQ(pacer.due(start + time, 1'000'000), 20'000U);
    pacer.note_sent(20'000);
  }
}

TEST(LongRun, APacerIsExactForAYear) {
  constexpr Duration gap(1LL << 40U);
  Pacer pacer(even_gaps, 1e9 * 0x1p-40, std::chrono::days(366), {}, CatchUp::promptly);
  for (Time now{}; now < Time(std::chrono::days(365)); now += gap) {
    ASSERT_EQ(pacer.due(now, 9), 1U);
    pacer.note_sent(1);
    ASSERT_EQ(pacer.due(now + gap - 1us, 9), 0U);
  }
}

TEST(LongRun, APacerEndsExactlyAfterFourBillionFrames) {
  const Time start = Time(Duration(clock_edges.back())) - 1s;
  const std::vector<double> gaps{1.0};
  Pacer pacer(gaps, 1e9, 5s, start);
  std::uint64_t sent = 0;
  for (Duration time = 0s; time <= 5s; time += 20us) {
    ASSERT_FALSE(pacer.finished());
    const std::size_t due = pacer.due(start + time, 1'000'000);
    pacer.note_sent(due);
    sent += due;
  }
  EXPECT_TRUE(pacer.finished());
  EXPECT_EQ(sent, 5'000'000'000U);
}

TEST(LongRun, AThroughputKeepsItsRates) {
  for (const std::uint64_t frames : counter_edges) {
    for (const std::int64_t edge : clock_edges) {
      Throughput flow;
      flow.add(1, 60, Time(Duration(edge)) - 2s);
      flow.add(frames, 60 * frames, Time(Duration(edge)) + 2s);
      EXPECT_EQ(flow.frames_a_second(), static_cast<double>(frames) / 4);
      EXPECT_EQ(flow.wire_rate(), static_cast<double>(frames) / 4 * 84 * 8);
    }
  }
}

TEST(LongRun, AHistogramKeepsEveryCount) {
  for (const std::uint64_t edge : counter_edges) {
    Histogram histogram;
    histogram.add(10ns, edge - 1);
    const Histogram earlier = histogram;
    histogram.add(10ns);
    histogram.add(10ns);
    histogram.add(30ns, edge - 1);
    EXPECT_EQ(histogram.filled(), (FilledBuckets{{10ns, edge + 1}, {30ns, edge - 1}}));
    EXPECT_EQ(histogram.quantile(0.5), 10ns);
    EXPECT_EQ(histogram.quantile(0.51), 30ns);
    EXPECT_EQ(histogram.since(earlier).filled(), (FilledBuckets{{10ns, 2}, {30ns, edge - 1}}));
  }
}

TEST(LongRun, AHistogramsLastBucketTakesAllThatIsLonger) {
  constexpr Duration decade = std::chrono::days(3650);
  Histogram histogram;
  for (const Duration value : {0xffff'ffffns, 0x1'0000'0000ns, 0xf'ffff'ffffns, 0x10'0000'0000ns, decade})
    histogram.add(value);
  // A bucket from 2^32 on is 2^27 wide.
  EXPECT_EQ(histogram.filled(), (FilledBuckets{{0xffff'ffffns, 1}, {0x1'07ff'ffffns, 1}, {decade, 3}}));
}

TEST(LongRun, ALatenessLogLosesNothingPastItsSixteenBitCount) {
  Histogram histogram;
  LatenessLog lateness(histogram);
  for (int i = 0; i < 70'000; ++i) lateness.add(7ns);
  lateness.add(100h);
  EXPECT_EQ(lateness.histogram().filled(), (FilledBuckets{{7ns, 70'000}, {100h, 1}}));
}

TEST(LongRun, LatenciesKeepTheirMeanWhenTheirSumOutgrowsSixtyFourBits) {
  Latencies latencies;
  for (int i = 0; i < 100; ++i) {
    Duration value = 0x1000'0000s;
    latencies.add({&value, 1});
  }
  EXPECT_EQ(latencies.mean(), 0x1000'0000s);
}

TEST(LongRun, AStreamsProbesKeepTheirTimes) {
  for (const std::int64_t edge : clock_edges) {
    StreamRun stream({.count = 2, .interval = 1, .timed = true}, 0xffff'ffff);
    const Time start = Time(Duration(edge)) - 250ms;
    for (Time now = stream.begin(start); now != never; now = stream.next_send()) {
      std::array<std::uint8_t, shortest_probe> frame{};
      write_probe(frame, stream.send(now));
      stream.receive(read_probe(frame).value_or(Probe{}), now + 500ms);
    }
    const StreamResult result = stream.result();
    EXPECT_EQ(result.sending_time, 1s) << edge;
    EXPECT_EQ(result.times.at(0).sent, start) << edge;
    EXPECT_EQ(result.times.at(0).transit(), 0.5) << edge;
    EXPECT_EQ(result.times.at(1).sent, start + 1s) << edge;
  }
}

TEST(LongRun, AFullLogOfPausesStretchesItsLast) {
  constexpr std::int64_t room = 1 << 18;
  const Time start = Time(Duration(clock_edges.back())) - 1s;
  PauseLog pauses;
  for (std::int64_t turn = 0; turn <= room + 5; ++turn) pauses.turn(start + turn * 1ms);
  EXPECT_EQ(std::ssize(pauses.pauses()), room);
  EXPECT_EQ(pauses.pauses().back().from, start + (room - 1) * 1ms);
  EXPECT_EQ(pauses.pauses().back().to, start + (room + 5) * 1ms);
}

TEST(LongRun, AWatchFollowsItsProbesWhileTheirNumbersWrap) {
  for (const std::int64_t edge : clock_edges) {
    const Time start = Time(Duration(edge)) - 1ms;
    ProbeWatch watch;
    std::vector<std::uint32_t> numbers;
    while (numbers.size() < 20) {
      numbers.push_back(watch.next_sequence());
      watch.note_sent(start, {.loss = 0.25}, 0);
    }
    ASSERT_EQ(numbers[9], 0xffff'ffffU);
    ASSERT_EQ(numbers[10], 0U);
    for (std::size_t i = numbers.size(); i-- != 0;) {
      if (i % 4 != 2) watch.note_arrival(numbers[i], start + 2ms);
    }
    watch.settle(start + 3s);
    // These have been given up.
    for (const std::uint32_t number : {numbers[6], numbers[10]}) watch.note_arrival(number, start + 3s);
    const ProbeStats figures = watch.figures(0.001);
    EXPECT_EQ(figures.arrived, 15U) << edge;
    EXPECT_EQ(figures.lost, 5U) << edge;
    EXPECT_EQ(figures.latency, 0.002) << edge;
  }
}

TEST(LongRun, EvidenceStaysExactOverBillionsOfProbes) {
  for (const std::uint64_t trials : {1ULL << 31U, 1ULL << 32U, 1ULL << 36U}) {
    // By Stirling's formula, where the hits are just as expected.
    const double expected = -std::log(std::numbers::pi * static_cast<double>(trials) / 2) / 2;
    EXPECT_NEAR(log_evidence_against(0.0625, trials / 16, trials), expected, 0.01) << trials;
  }
}

}  // namespace
}  // namespace linksmith
