// A direction's clocks and counters, from just short of each place where they could wrap. At 8Mbit, a byte
// takes a microsecond.
#include "link/pipeline/timer_queue.h"
#include "link/rig.h"
#include "link/sorters.h"
#include "link/stage_hits.h"
#include "model/topology/keys.h"
#include "support/edges.h"
#include "support/random_links.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

Times departures_from(Rig& rig, std::int64_t origin) {
  Times times = rig.departures();
  for (std::int64_t& time : times) time -= origin;
  return times;
}

TEST(LongRun, ARateCarriesItsRemainderAndADelayItsDeadlines) {
  for (const std::int64_t edge : clock_edges) {
    Rig rig("rate: 3Mbit, delay: 2ms");
    rig.arrive_sized(edge - 7 * ms, {1000, 1000, 1000, 1000, 1000});
    EXPECT_EQ(departures_from(rig, edge - 5 * ms),
              (Times{2'666'667, 5'333'334, 8'000'000, 10'666'667, 13'333'334}))
        << edge;
  }
}

TEST(LongRun, ABucketThatHasRestedForAgesIsFullAndNoMore) {
  for (const std::int64_t edge : clock_edges) {
    Rig rig("rate: 8Mbit, burst: 2500");
    rig.stream(0, 0, 1, 1000);
    rig.stream(edge - ms, 0, 4, 1000);
    EXPECT_EQ(rig.departures(), (Times{0, edge - ms, edge - ms, edge - 500 * us, edge + 500 * us})) << edge;
  }
}

TEST(LongRun, SoIsAPolicers) {
  for (const std::int64_t edge : clock_edges) {
    Rig rig("policer: 8Mbit burst 250");
    rig.stream(0, 0, 3, 100);
    rig.stream(edge - 25 * us, 0, 3, 100);
    rig.stream(edge + 25 * us - 1, 1, 2, 100);
    EXPECT_EQ(rig.survivors(), (Numbers{1, 2, 4, 5, 8})) << edge;
  }
}

TEST(LongRun, TheLargestBucketIsExactAtTheSlowestRateAndTheFastest) {
  for (const std::int64_t edge : clock_edges) {
    const Time start = at(edge - 1);
    const auto sent = [start](pipeline::RateLimiter& rate, std::uint32_t length) {
      rate.set_length(length);
      return rate.send(start, rate.ready(start));
    };
    pipeline::RateLimiter slow({1000}, gibibyte);
    for (int i = 0; i < 128; ++i) ASSERT_EQ(sent(slow, 1U << 23U), start) << edge;
    pipeline::RateLimiter fast = slow;
    fast.retune(start, fast.owed(start), {400'000'000'000}, gibibyte);
    EXPECT_EQ(sent(slow, 125), start + 1s) << edge;
    EXPECT_EQ(sent(fast, 100), start + 2ns) << edge;
  }
}

TEST(LongRun, TheLargestQueueInBdpFitsItsProduct) {
  Conditions keys;
  keys.delay = keys.return_delay = 60s;
  keys.queue = QueueSize{QueueSize::Unit::thousandths_of_bdp, 1'000'000};
  // 50 GB a second, for 120 s, a thousand times.
  EXPECT_EQ(keys.queue_at({400'000'000'000}).amount, 6'000'000'000'000'000U);
}

TEST(LongRun, QueuedAndSentBytesPassFourGibibytes) {
  Rig rig("rate: 400Gbit, queue: 5GiB");
  for (std::uint32_t number = 1; number <= 642; ++number) {
    // As a capture with a snapshot length gives it.
    HeapFrame* const frame = rig.store().make(numbered_frame(number, 64));
    frame->length = 1U << 23U;
    rig.direction().receive({&frame, 1}, at(0));
  }
  EXPECT_EQ(rig.direction().queued().bytes, 5 * gibibyte);
  EXPECT_EQ(rig.departures().back(), 107'541'955);  // 641 frames of 167772.16 ns
  EXPECT_EQ(rig.accounts().sent_bytes, 5 * gibibyte + 8 * mebibyte);
  EXPECT_EQ(rig.accounts().dropped(Drop::queue), 1U);
}

TEST(LongRun, TimeDrivenPatternsKeepTheirPhase) {
  for (const std::int64_t edge : {1LL << 31U, 1LL << 32U, 1LL << 40U}) {  // in milliseconds
    Rig losses("patterns: [{driven: time, at: 2, length: 3, end: wrap}]");
    Rig delays(
        "patterns: [{effect: delay, driven: time, length: 3, end: wrap, values: '1=10us,2=20us,3=30us'}]");
    Times spared{0};
    Times delayed{10 * us};
    for (std::int64_t elapsed = edge - 3; elapsed < edge + 3; ++elapsed) {
      if (elapsed % 3 != 1) spared.push_back(elapsed * ms);
      delayed.push_back(elapsed * ms + (elapsed % 3 + 1) * 10 * us);
    }
    for (Rig* const rig : {&losses, &delays}) {
      rig->stream(0, 0, 1);
      rig->stream((edge - 3) * ms, ms, 6);
    }
    EXPECT_EQ(losses.departures(), spared) << edge;
    EXPECT_EQ(delays.departures(), delayed) << edge;
  }
}

TEST(LongRun, ATriggerFiresAtItsNanosecond) {
  for (const std::int64_t edge : {1LL << 31U, 1LL << 32U, 1LL << 40U}) {  // in milliseconds
    Rig rig("patterns: [{effect: trigger, driven: time, at: " + std::to_string(edge + 1) +
            ", set: {delay: 1ms}}]");
    rig.stream(0, 0, 1);
    rig.stream(edge * ms - 1, 1, 2);
    EXPECT_EQ(rig.departures(), (Times{0, edge * ms - 1, edge * ms + ms})) << edge;
  }
}

TEST(LongRun, SoDoesAnEvent) {
  Conditions later;
  later.delay = 1ms;
  for (const std::int64_t edge : clock_edges) {
    DirectionSettings settings = link_with("");
    settings.scheduled_events.push_back({{}, {}, change_to(later), Duration(edge)});
    Rig rig(settings);
    rig.scheduler().begin(at(5));
    rig.stream(edge + 4, 1, 2);
    EXPECT_EQ(departures_from(rig, edge), (Times{4, 5 + ms})) << edge;
  }
}

TEST(LongRun, ATraceKeepsItsPhase) {
  const Scratch scratch;
  const DirectionSettings settings = link_with("trace: '" + scratch.write("short", "2\n5\n") + "'");
  for (const std::int64_t edge : clock_edges) {
    Rig rig(settings);
    rig.stream(0, 0, 1, 1514);
    rig.stream(edge - 3 * ms, 0, 4, 1514);
    Times chances{2 * ms};
    for (std::int64_t elapsed = edge / ms - 2; chances.size() < 5; ++elapsed) {
      if (elapsed % 5 == 0 || elapsed % 5 == 2) chances.push_back(elapsed * ms);
    }
    EXPECT_EQ(rig.departures(), chances) << edge;
  }
  Rig longest("trace: '" + scratch.write("long", "4294967295\n") + "'");
  longest.stream(0, 0, 2, 1514);
  EXPECT_EQ(longest.departures(), (Times{4'294'967'295 * ms, 8'589'934'590 * ms}));
}

TEST(LongRun, CodelStartsAfreshAndDropsByItsControlLaw) {
  for (const std::int64_t edge : clock_edges) {
    Rig rig("rate: 8Mbit, aqm: codel");
    rig.stream(0, 0, 400, 1000);
    rig.stream(edge - 150 * ms, 0, 400, 1000);
    // At 105, 205, 275.7, 333.4 and 383.4 ms. Each drop brings the later frames forward by one.
    EXPECT_EQ(rig.lost(), (Numbers{106, 207, 279, 338, 389, 506, 607, 679, 738, 789})) << edge;
  }
}

TEST(LongRun, PieAllowsItsBurstAndNoMore) {
  for (const std::int64_t edge : clock_edges) {
    Rig rig("rate: 8Mbit, aqm: pie alpha 100 beta 100");
    rig.stream(edge - 100 * ms, 500 * us, 400, 1000);
    EXPECT_EQ(rig.lost().at(0), 301U) << edge;  // it comes 150 ms after the first
  }
}

TEST(LongRun, RedForgetsItsAverageHoweverLongTheLinkWasIdle) {
  for (const std::int64_t edge : clock_edges) {
    // From an average of 0, the seventh frame takes it to 4.03.
    Rig rig("rate: 8Mbit, aqm: red min 3 max 4 probability 0 weight 0.5");
    rig.stream(0, 0, 7, 1000);
    rig.stream(edge + 6 * ms, 0, 7, 1000);
    EXPECT_EQ(rig.lost(), (Numbers{7, 14})) << edge;
  }
}

TEST(LongRun, AHeldPacketGivesUpAndSlotsKeepTheirBeat) {
  for (const std::int64_t edge : clock_edges) {
    Rig held("reorder: 100%");
    held.stream(edge - 50 * ms, 0, 1);
    EXPECT_EQ(departures_from(held, edge), Times{50 * ms}) << edge;
    Rig slots("slot: 10ms packets 1");
    slots.stream(edge - 15 * ms, 0, 3);
    EXPECT_EQ(departures_from(slots, edge), (Times{-5 * ms, 5 * ms, 15 * ms})) << edge;
  }
}

TEST(LongRun, AConnectionIsForgottenAfterExactlyItsTimeout) {
  // The first packet of a connection is lost.
  const auto remembered = [](const Times& arrivals) {
    Rig rig("patterns: [{at: 1, per_flow: true, flow_timeout: 4ms}]");
    std::uint32_t number = 0;
    for (const std::int64_t time : arrivals) rig.arrive(time, {ip_frame({.number = ++number})});
    return rig.survivors();
  };
  for (const std::int64_t edge : clock_edges) {
    EXPECT_EQ(remembered({edge - 2 * ms, edge + 2 * ms - 1, edge + 6 * ms - 1}), Numbers{2}) << edge;
    EXPECT_EQ(remembered({0, edge + ms, edge + 2 * ms}), Numbers{3}) << edge;
  }
}

TEST(LongRun, NewDataIsToldFromOldThroughLapsOfTcpsSequenceNumbers) {
  Rig rig("patterns: [{at: 9, count: tcp-data}]");
  Numbers expected;
  for (std::uint32_t number = 1; number <= 12; ++number) {
    const FrameBytes frame = ip_frame({.protocol = tcp, .number = number, .sequence = (number << 30U) - 50});
    rig.arrive(0, {frame, frame});
    expected.insert(expected.end(), number == 9 ? 1U : 2U, number);
  }
  EXPECT_EQ(rig.survivors(), expected);
  EXPECT_EQ(rig.pattern_result(0).reached, 12U);
}

TEST(LongRun, AnyMixOfEffectsActsAlikeWhereverTheClockStands) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const DirectionSettings settings = link_with(random_keys(seed), seed);
    const std::vector<Stamped> traffic = random_traffic(seed);
    const auto run_from = [&](std::int64_t start) {
      Rig rig(settings);
      for (const Stamped& frame : traffic) {
        const std::int64_t time = start + (frame.nanoseconds - traffic.front().nanoseconds);
        rig.drain(at(time));
        rig.arrive(time, {frame.bytes});
      }
      std::vector<Stamped> frames = rig.drain();
      for (Stamped& frame : frames) frame.nanoseconds -= start;
      return frames;
    };
    const std::vector<Stamped> at_first = run_from(ms);
    for (const std::int64_t edge : clock_edges)
      ASSERT_TRUE(run_from(edge - 15 * ms) == at_first) << edge << ": " << random_keys(seed);
  }
}

TEST(LongRun, JitterThatReordersGivesEachFrameItsOwnTime) {
  const DirectionSettings settings = link_with("delay: 2ms, jitter: 1ms, jitter_reorders: true");
  const DrawStream draws = settings.draws.named("").named("jitter");
  Times expected;
  for (std::int64_t i = 0; i < 1000; ++i) {
    const std::uint64_t draw = draws.at(static_cast<std::uint64_t>(i) + 1) >> 32U;
    expected.push_back(i * 10 * us + ms + static_cast<std::int64_t>(draw * 2'000'001 >> 32U));
  }
  std::ranges::sort(expected);
  for (const std::int64_t edge : clock_edges) {
    Rig rig(settings);
    rig.stream(edge - 5 * ms, 10 * us, 1000);
    EXPECT_EQ(departures_from(rig, edge - 5 * ms), expected) << edge;
  }
}

TEST(LongRun, DataDrivenPatternsKeepTheirPhase) {
  const DirectionSettings settings = link_with("patterns: [{at: 2, length: 3, end: wrap}]");
  for (const std::uint64_t edge : counter_edges) {
    pipeline::PatternRun run(settings.shaping.patterns.at(0), 1);
    for (std::uint64_t counted = edge - 4; counted < edge + 4; ++counted) {
      EXPECT_EQ(run.look_ahead(counted, {}).packets, (4 - counted % 3) % 3) << counted;
      run.count(counted, {});
      EXPECT_EQ(run.current()->hit(), (counted + 1) % 3 == 2) << counted;
    }
  }
}

TEST(LongRun, DrawsGoByTheWholePosition) {
  const DirectionSettings settings = link_with("loss: 50%");
  const DrawStream draws = settings.draws.named("loss");
  for (const std::uint64_t edge : counter_edges) {
    Numbers expected;
    for (std::uint32_t number = 1; number <= 60; ++number) {
      if (draws.at(edge - 10 + number) >> 63U == 0) expected.push_back(number);
    }
    EXPECT_EQ(hits_of_stage("loss", settings.shaping, settings.draws, 60, edge - 10), expected) << edge;
  }
}

TEST(LongRun, PatternsHitTheWholePosition) {
  for (const std::uint64_t edge : counter_edges) {
    const PatternUse use = losing({{edge - 1, edge}}, edge);
    pipeline::PatternRun run(use, 1);
    EXPECT_EQ(run.result(edge - 1, {}).unreached, std::vector{edge});
    for (std::uint64_t position = edge - 3; position <= edge + 2; ++position) {
      run.count(position - 1, {});
      EXPECT_EQ(run.current()->hit(), position == edge - 1 || position == edge) << position;
    }
  }
}

// When each of five records around the edge comes out, for one who asks in every nanosecond.
template <class Sorter>
Times times_sorted(Sorter& sorter, std::span<pipeline::Record> records, std::int64_t edge) {
  auto record = records.begin();
  for (const std::int64_t offset : {300, 0, -1, -300, 1}) {
    record->time = at(edge + offset);
    sorter.insert(*record++);
  }
  Times times;
  for (std::int64_t offset = -301; offset <= 301; ++offset) {
    while (pop_due(sorter, at(edge + offset)) != nullptr) times.push_back(offset);
  }
  return times;
}

TEST(LongRun, WheelsAndCalendarsSortAcrossEveryPowerOfTwo) {
  const auto wheel = std::make_unique<TimingWheel<pipeline::RecordList>>();
  std::vector<pipeline::Record> records(6);
  const auto calendar =
      std::make_unique<pipeline::Calendar>(1us, 5, reinterpret_cast<std::byte*>(records.data()));
  const std::span<pipeline::Record> used = std::span(records).subspan(1);
  for (unsigned bits = 10; bits <= 62; ++bits) {
    const std::int64_t edge = std::int64_t{1} << bits;
    EXPECT_EQ(times_sorted(*wheel, used, edge), (Times{-300, -1, 0, 1, 300})) << bits;
    EXPECT_EQ(times_sorted(*calendar, used, edge), (Times{-300, -1, 0, 1, 300})) << bits;
  }
}

TEST(LongRun, AnAgendaKeepsItsTicksAcrossEveryPowerOfTwo) {
  const auto timer_queue = std::make_unique<pipeline::TimerQueue<pipeline::TimerEntry, 16>>();
  std::array<pipeline::TimerEntry, 3> items;
  for (unsigned bits = 10; bits <= 62; ++bits) {
    const std::int64_t edge = std::int64_t{1} << bits;
    timer_queue->by(at(edge + 1), items[0]);
    timer_queue->by(at(edge - 1), items[1]);
    timer_queue->by(at(edge - 17), items[2]);
    Times times;
    for (std::int64_t offset = -40; offset <= 40; ++offset) {
      while (timer_queue->pop_roughly(at(edge + offset)) != nullptr) times.push_back(offset);
    }
    EXPECT_EQ(times, (Times{-16, 0, 16})) << bits;
  }
}

}  // namespace
}  // namespace linksmith
