#include <gtest/gtest.h>

#include <cmath>

#include "core/statistics/histogram.h"
#include "core/statistics/hypothesis_tests.h"
#include "io/probe/pauses.h"
#include "io/probe/stream_run.h"
#include "link/packet/checksum.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

TEST(Histogram, QuantilesNeverFlatterAndAreClose) {
  for (std::int64_t value = 1; value < 60'000'000'000; value += value / 7 + 1) {
    Histogram histogram;
    histogram.add(Duration(value), 99);
    histogram.add(1h);
    EXPECT_GE(histogram.quantile(0.99).count(), value);
    EXPECT_LE(histogram.quantile(0.99).count(), value + value / 32);
    EXPECT_EQ(histogram.quantile(1), 1h);
  }
  EXPECT_EQ(Histogram().quantile(0.5), 0ns);
}

TEST(Histogram, ABurstCountsAsItsValuesDo) {
  using ProbeTrain = std::vector<Duration>;
  for (const ProbeTrain& burst :
       {ProbeTrain{1001ns, 1003ns, 1002ns}, ProbeTrain{5us, -3ns, 1ms, 5us}, ProbeTrain{-9ns, -2ns}}) {
    Histogram together;
    Histogram apart;
    together.add_between(burst, std::ranges::min(burst), std::ranges::max(burst));
    for (const Duration value : burst) apart.add(value);
    EXPECT_EQ(together.filled(), apart.filled());
    EXPECT_EQ(together.max(), apart.max());
    EXPECT_EQ(together.quantile(0.5), apart.quantile(0.5));
  }
}

TEST(ProbeFrame, IsAValidPacketThatReadsBackUnlessDamaged) {
  const Probe probe{3, 4, Time(5s)};
  std::vector<std::uint8_t> frame(100);
  write_probe(frame, probe);
  EXPECT_EQ(read_probe(frame), probe);
  EXPECT_EQ(load16(frame, 16), 86);
  EXPECT_EQ(ones_complement_sum(Bytes(frame).subspan(14, 20)), 0xffff);
  EXPECT_FALSE(read_probe(Bytes(frame).first(99)));
  for (std::size_t at = 42; at < 62; ++at) {
    frame[at] ^= 1U;
    EXPECT_FALSE(read_probe(frame)) << at;
    frame[at] ^= 1U;
  }
}

// A separate implementation gave the seal.
TEST(ProbeFrame, KeepsItsFormatForOtherReleases) {
  std::vector<std::uint8_t> payload(22);
  write_probe_payload(payload, {0x0102'0304, 0x0506'0708, Time(0x1112'1314'1516'1718ns)});
  EXPECT_EQ(payload,
            (std::vector<std::uint8_t>{4,    3,    2,    1,    8,    7,    6,    5,    0x18, 0x17, 0x16,
                                       0x15, 0x14, 0x13, 0x12, 0x11, 0xae, 0xb4, 0xe8, 0x1d, 0,    0}));
}

TEST(Statistics, IntervalsMatchTheirClosedForms) {
  // With no hits, the upper bound p solves (1 - p)^n = alpha / 2.
  EXPECT_NEAR(binomial_interval(0, 100, 0.05).high, 1 - std::pow(0.025, 0.01), 1e-12);
  EXPECT_NEAR(normal_critical_value(0.05), 1.959964, 1e-6);
  EXPECT_EQ(binomial_interval(0, 1000, 0.001).low, 0);
  EXPECT_GT(binomial_interval(1, 1000, 0.001).low, 0);
  // 0 or 10 heads in 10 have a chance of 2/1024 together.
  EXPECT_EQ(binomial_interval(10, 10, 0.0019).high, 1);
  EXPECT_LE(binomial_interval(10, 10, 0.0019).low, 0.5);
  EXPECT_GT(binomial_interval(10, 10, 0.0020).low, 0.5);
  EXPECT_EQ(median({4, 1, 3, 2}), 2.5);
}

TEST(Pauses, BlurArrivalsUntilTheMachineHasCaughtUp) {
  PauseLog log;
  for (const Duration turn : {1000us, 1010us, 1810us, 1820us}) log.turn(Time(turn));
  std::vector<StreamResult> results(1);
  for (const Duration time : {1009us, 1810us, 1925us, 1926us})
    results[0].times.push_back({Time(time), Time(time)});
  mark_pauses(log.pauses(), results);
  std::vector<bool> in_pause;
  for (const ProbeTimes& times : results[0].times) in_pause.push_back(times.in_pause);
  // 800 us, an eighth of that, and 15 us.
  EXPECT_EQ(in_pause, (std::vector{false, true, true, false}));
  EXPECT_DOUBLE_EQ(results[0].paused, 915.0 / 917);
}

TEST(StreamRun, OnlyASaturatingStreamMakesUpForLostTime) {
  for (const bool saturates : {false, true}) {
    StreamRun stream({.count = 10, .interval = 0.5, .saturates = saturates}, 1);
    stream.send(stream.begin(Time(1s)));
    stream.send(Time(9s));
    EXPECT_EQ(stream.next_send(), saturates ? Time(2s) : Time(9500ms));
  }
}

TEST(StreamRun, EndsAtAClosingProbeAndDoesNotLetADuplicateHideALoss) {
  StreamRun stream({.count = 2, .interval = 1, .most_closing = 5, .patience = 1h}, 1);
  const Probe first = stream.send(Time(0s));
  stream.send(Time(1s));
  stream.receive(first, Time(1s));
  stream.receive(first, Time(1s));
  stream.review(Time(50s));
  EXPECT_FALSE(stream.finished());
  stream.receive(stream.send(Time(50s)), Time(51s));
  stream.review(Time(51s));
  EXPECT_TRUE(stream.finished());
  EXPECT_EQ(stream.result().arrived, (std::vector{true, false}));
  EXPECT_EQ(stream.result().frames_sent, 3U);
}

TEST(StreamRun, StopsByItselfIfNothingIsHeard) {
  StreamRun stream({.count = 2, .interval = 1, .most_closing = 3, .patience = 1h}, 1);
  for (stream.begin({}); stream.next_send() != never;) stream.send(stream.next_send());
  EXPECT_EQ(stream.result().frames_sent, 5U);
}

TEST(StreamRun, TakesTheKernelsTimeOfDeparture) {
  StreamRun stream({.count = 2, .interval = 1, .timed = true, .one_way = true}, 1);
  stream.receive(stream.send(Time(1s)), Time(5s));
  stream.note_departure(Time(3s));
  stream.receive(stream.send(Time(6s)), Time(7s));
  EXPECT_EQ(stream.result().times.at(0).transit(), 2);
  EXPECT_EQ(stream.result().times.at(1).transit(), 1);
}

}  // namespace
}  // namespace linksmith
