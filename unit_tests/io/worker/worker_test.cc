// The worker, its transmit buffers, the mbuf store and test streams, between ports of the tests' own and by a
// clock of their own.
#include "io/worker/worker.h"

#include <gtest/gtest.h>
#include <sched.h>

#include <deque>

#include "io/port/eal.h"
#include "io/port/mbuf_meta.h"
#include "io/port/mbuf_store.h"
#include "io/tester/stream_tasks.h"
#include "model/topology_revision.h"
#include "model/wiring.h"
#include "support/frames.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

constexpr Time start{1h};
Time clock_time;

Time read_clock() noexcept { return clock_time; }

class TestPort final : public Port {
 public:
  struct Sent {
    Duration time;
    FrameBytes bytes;
    std::uint32_t channel = 0;

    bool operator==(const Sent&) const = default;
  };

  ~TestPort() override { std::ranges::for_each(waiting, rte_pktmbuf_free); }

  void start() override {}
  std::size_t receive(std::span<rte_mbuf*> frames) noexcept override {
    const std::size_t count = std::min(frames.size(), waiting.size());
    for (rte_mbuf*& frame : frames.first(count)) {
      frame = waiting.front();
      waiting.pop_front();
    }
    return count;
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): a failure here may end the tests
  std::size_t send(std::span<rte_mbuf*> frames) noexcept override {
    const std::size_t count = std::min(frames.size(), ring_room);
    ring_room -= count;
    for (rte_mbuf* const frame : frames.first(count)) {
      FrameBytes bytes(frame->pkt_len);
      const void* const data = rte_pktmbuf_read(frame, 0, frame->pkt_len, bytes.data());
      std::memmove(bytes.data(), data, bytes.size());
      sent.push_back(
          {clock_time - linksmith::start, bytes, is_labelled ? MbufMetaField().of(frame).channel : 0});
      kept.empty() ? rte_pktmbuf_free(frame) : kept.push_back(frame);
    }
    return count;
  }
  bool fills_up() const noexcept override { return takes_later; }
  bool has_meta() const noexcept override { return is_labelled; }
  bool mixes_channels() const noexcept override { return is_labelled; }
  PortLosses losses() noexcept override { return {}; }

  std::deque<rte_mbuf*> waiting;
  std::vector<Sent> sent;
  std::vector<rte_mbuf*> kept;  // once there are any, it frees no more
  std::size_t ring_room = unbounded;
  bool takes_later = false;
  bool is_labelled = false;
};

using AllSent = std::vector<TestPort::Sent>;

class WithMbufs : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    static const Eal eal(EalOptions{static_cast<unsigned>(sched_getcpu()), 32 * mebibyte, {}, {}});
  }

  rte_mbuf* mbuf_of(const FrameBytes& bytes) {
    rte_mbuf* const frame = rte_pktmbuf_alloc(mbufs.get());
    std::memcpy(rte_pktmbuf_append(frame, static_cast<std::uint16_t>(bytes.size())), bytes.data(),
                bytes.size());
    return frame;
  }

  rte_mbuf* chain_of(const FrameBytes& bytes) {
    rte_mbuf* const frame = mbuf_of({bytes.begin(), bytes.begin() + 40});
    EXPECT_EQ(rte_pktmbuf_chain(frame, mbuf_of({bytes.begin() + 40, bytes.end()})), 0);
    return frame;
  }

  MbufPool mbufs{1024, 2000, MbufPool::Backing::own, std::nullopt};
};

using Streams = WithMbufs;

TEST_F(Streams, ALoadIsCountedAndItsDuplicatesDoNotProlongTheWait) {
  TestPort port;
  PortProgress progress;
  const auto sender =
      make_load_sender({std::nullopt, 1s, 3}, {port, mbufs, progress}, std::array{60U, 100U}, 768);
  while (progress.sending_ended.load() == never) sender->poll(start);
  ASSERT_EQ(port.sent.size(), 3U);
  EXPECT_EQ(progress.sent, 3U);
  EXPECT_EQ(port.sent[1].bytes.size(), 100U);

  const auto receiver = make_load_receiver({}, {port, mbufs, progress}, 768);
  for (const std::size_t index : {0U, 2U}) port.waiting.push_back(mbuf_of(port.sent[index].bytes));
  receiver->poll(start);
  const Time last_new = progress.last_arrival;
  port.waiting.push_back(mbuf_of(port.sent[2].bytes));
  receiver->poll(start);
  EXPECT_EQ(progress.last_arrival.load(), last_new);
  EXPECT_EQ(receiver->figures().sequence, (SequenceCounts{.received = 2, .duplicated = 1, .missing = 1}));
}

class WorkerTest : public WithMbufs {
 protected:
  // Whatever the links still hold, every buffer and chunk must come back.
  void TearDown() override {
    worker.reset();
    EXPECT_EQ(mbufs.in_use(), 0U);
    EXPECT_EQ(chunks.bytes_in_use(), 0U);
  }

  // Link n goes from channel n of `in` to channel n of `out`. A LAN's member n is channel n of `in`.
  void run(const std::string& text, std::uint32_t hold_limit = 100) {
    topology = topology_of(text);
    topology.use_seed(7);
    std::vector<Route> routes;
    for (DirectionSettings& settings : settings_for(topology)) {
      const std::uint32_t index = settings.index;
      const std::array<Endpoint, 2> ends{
          {{&in, index / 2}, topology.links[index / 2].in_lan ? Endpoint{} : Endpoint{&out, index / 2}}};
      routes.push_back(
          {topology.directions()[index].name(), std::move(settings), ends[index % 2], ends[1 - index % 2]});
    }
    worker = make_worker(routes, chunks, mbufs, hold_limit, read_clock);
    worker->begin(clock_time = start);
  }

  void arrive(const FrameBytes& bytes, std::uint32_t channel = 0, Duration stamp = {}) {
    in.waiting.push_back(mbuf_of(bytes));
    MbufMetaField().of(in.waiting.back()) = {start + stamp, channel};
  }

  Lateness lateness() const {
    LatenessHistograms sum;
    worker->add_lateness(0, sum);
    return sum.figures();
  }

  Time poll_at(Duration time) { return worker->poll(clock_time = start + time); }

  // Polls only when it asks to be.
  void poll_until(Duration end) {
    for (Time next = clock_time; next <= start + end;) next = poll_at(next - start);
  }

  Accounts accounts(std::uint32_t direction = 0) const { return worker->state(direction).accounts; }

  ChunkPool chunks{mebibyte};
  TestPort in;
  TestPort out;
  Topology topology;
  std::unique_ptr<Worker> worker;
};

TEST_F(WorkerTest, AFrameLeavesAtItsDeadlineAndTheWorkerSleepsUntilThen) {
  run(one_link("rate: 8Mbit, delay: 2ms"));
  arrive(numbered_frame(1, 64));
  arrive(numbered_frame(2, 1024));
  poll_until(1s);
  EXPECT_EQ(out.sent, (AllSent{{2064us, numbered_frame(1, 64)}, {3088us, numbered_frame(2, 1024)}}));
  EXPECT_EQ(poll_at(2s), never);
  EXPECT_EQ(lateness().max, 0ns);
}

TEST_F(WorkerTest, ALatePollIsCountedAsLatenessAndMovesNoOtherDeadline) {
  run(one_link("rate: 8Mbit"));
  for (std::uint32_t number = 1; number <= 2; ++number) arrive(numbered_frame(number, 1024));
  poll_at(0ms);
  poll_at(1500us);
  poll_until(1s);
  EXPECT_EQ(out.sent.at(0).time, 1500us);
  EXPECT_EQ(out.sent.at(1).time, 2048us);
  EXPECT_EQ(lateness().max, 476us);
}

TEST(LatenessHistograms, FramesThatAreLateInDifferentWaysAddUpInTheTail) {
  Histogram some_late;  // 0.8%
  some_late.add(0ns, 992);
  some_late.add(1ms, 8);
  LatenessHistograms sum;
  sum.add(some_late, nullptr);
  EXPECT_EQ(sum.figures().p99, 0ns);
  sum.add(some_late, &some_late);
  EXPECT_EQ(sum.figures().p50, 0ns);
  EXPECT_EQ(sum.figures().p99, 1ms);
  EXPECT_EQ(sum.figures_since(sum).p99, 0ns);
}

TEST_F(WorkerTest, LargeFramesWaitInTheirBuffersUpToTheLimitAndThenInChunks) {
  run(one_link("delay: 1ms"), 3);
  AllSent expected;
  for (std::uint32_t number = 1; number <= 200; ++number)
    arrive(expected.emplace_back(TestPort::Sent{1ms, numbered_frame(number, number % 3 == 0 ? 60 : 1500)})
               .bytes);
  poll_until(1s);
  EXPECT_TRUE(out.sent == expected);
  EXPECT_EQ(worker->peak_held_mbufs(), 3U);
}

TEST_F(WorkerTest, ChainedAndSharedBuffersAreCarriedWholeAndNotWrittenOver) {
  run(one_link("delay: 1ms, patterns: [{effect: duplicate, at: 1}]"));
  rte_mbuf* const shared = mbuf_of(numbered_frame(2, 64));
  rte_mbuf_refcnt_update(shared, 1);
  in.waiting = {chain_of(numbered_frame(1, 100)), shared, mbuf_of(numbered_frame(3, 64))};
  poll_until(1s);
  EXPECT_EQ(out.sent, (AllSent{{1ms, numbered_frame(1, 100)},
                               {1ms, numbered_frame(1, 100)},
                               {1ms, numbered_frame(2, 64)},
                               {1ms, numbered_frame(3, 64)}}));
  EXPECT_TRUE(std::ranges::equal(MbufStore::bytes(shared), numbered_frame(2, 64)));
  rte_pktmbuf_free(shared);
}

TEST_F(WorkerTest, FramesWaitForAFullRingInOrderAndAreStillInFlight) {
  out.takes_later = true;
  out.ring_room = 10;
  run(one_link(""));
  for (std::uint32_t number = 1; number <= 100; ++number) arrive(numbered_frame(number, 64));
  for (const Duration time : {0ms, 1ms, 2ms}) poll_at(time);
  EXPECT_EQ(accounts().sent, 10U);
  EXPECT_EQ(accounts().in_flight, 90U);
  out.ring_room = unbounded;
  poll_until(1s);
  ASSERT_EQ(out.sent.size(), 100U);
  EXPECT_TRUE(std::ranges::is_sorted(out.sent, {}, [](const auto& frame) { return number_of(frame.bytes); }));
}

TEST_F(WorkerTest, WhatARingRefusesFor20MillisecondsIsDroppedAndCountedForItsRule) {
  out.takes_later = true;
  out.ring_room = 1;
  run(one_link("flows: [{match: not arp}]"));
  for (std::uint32_t number = 1; number <= 3; ++number) arrive(numbered_frame(number, 64));
  for (const Duration time : {0ms, 19ms}) poll_at(time);
  EXPECT_EQ(accounts().dropped(), 0U);
  poll_at(20ms);
  for (const Accounts& counts : {accounts(), worker->rule_results(0).at(1).accounts}) {
    EXPECT_EQ(counts.sent, 1U);
    EXPECT_EQ(counts.sent_bytes, 64U);
    EXPECT_EQ(counts.dropped(Drop::tx_full), 2U);
  }
}

TEST_F(WorkerTest, AFrameForWhichThereIsNoBufferIsCountedAsLostToMemory) {
  run(one_link("delay: 1ms"));
  for (std::uint32_t number = 1; number <= 600; ++number) arrive(numbered_frame(number, 64));
  poll_until(900us);
  // The worker's own spare buffers last for the first bursts.
  while (rte_mbuf* const frame = rte_pktmbuf_alloc(mbufs.get())) out.kept.push_back(frame);
  poll_until(1s);
  EXPECT_GT(accounts().dropped(Drop::memory), 0U);
  EXPECT_EQ(accounts().sent + accounts().dropped(Drop::memory), 600U);
  EXPECT_EQ(accounts().sent, out.sent.size());
  std::ranges::for_each(out.kept, rte_pktmbuf_free);
}

TEST_F(WorkerTest, LabelledFramesGoByTheirChannelsAndStampsAndStraysAreFreed) {
  in.is_labelled = out.is_labelled = true;
  run("links: {slow: {between: [a, b], delay: 8ms}, fast: {between: [c, d], delay: 4ms}}");
  arrive(numbered_frame(1, 64), 0, 1ms);
  arrive(numbered_frame(2, 64), 9, 1ms);
  arrive(numbered_frame(3, 64), 1, 2ms);
  poll_at(3ms);
  poll_until(1s);
  EXPECT_EQ(out.sent, (AllSent{{6ms, numbered_frame(3, 64), 1}, {9ms, numbered_frame(1, 64), 0}}));
}

TEST_F(WorkerTest, ALanFloodsAFrameToAllButItsSenderAndAddsNoLateness) {
  in.is_labelled = true;
  run("lans: {lan: {members: [a, b, c], delay: 8ms}}");
  arrive(numbered_frame(1, 64), 1);
  poll_at(0ms);
  poll_at(7ms);
  poll_until(1s);
  std::ranges::sort(in.sent, {}, &TestPort::Sent::channel);
  EXPECT_EQ(in.sent, (AllSent{{8ms, numbered_frame(1, 64), 0}, {8ms, numbered_frame(1, 64), 2}}));
}

TEST_F(WorkerTest, ARevisionOrAnEventReachesTheFramesThatAreQueued) {
  run(one_link("rate: 8Mbit") + "events: [{at: 3ms, link: wan, set: {rate: none}}]");
  for (std::uint32_t number = 1; number <= 3; ++number) arrive(numbered_frame(number, 1024));
  poll_until(500us);
  const TopologyRevision next =
      revise_by_flags(topology, "wan", Action::Sides::forward, {{"--rate", "rate", {"4Mbit"}}}, {});
  const std::array revisions{Revision{settings_for(next.topology).front(), next.changes[0], true}};
  worker->revise(*worker->prepare(revisions), clock_time = start + 512us);
  poll_until(1s);
  ASSERT_EQ(out.sent.size(), 3U);
  EXPECT_EQ(out.sent[0].time, 1536us);
  EXPECT_EQ(out.sent[2].time, 3ms);
}

// Jitter that comes and goes moves the delay between the legs, also for frames that are queued by then.
TEST_F(WorkerTest, ALanKeepsItsOrderThroughAnyChanges) {
  in.is_labelled = true;
  run("lans: {lan: {members: [a, b], rate: 100Mbit, delay: 4ms, queue: 100000}}");
  const std::vector<LinkFlag> changes{
      {"--delay", "delay", {"9ms"}},   {"--delay", "delay", {"0"}},     {"--delay", "delay", {"2ms"}},
      {"--rate", "rate", {"10Mbit"}},  {"--rate", "rate", {"none"}},    {"--jitter", "jitter", {"1ms"}},
      {"--jitter", "jitter", {"off"}}, {"--jitter", "jitter", {"off"}}, {"--burst", "burst", {"9000"}}};
  const DrawStream draws;
  std::uint32_t frames = 0;
  for (std::uint64_t step = 1; step <= 2000; ++step) {
    const Duration now = static_cast<std::int64_t>(step) * 2ms;
    for (std::uint64_t left = draws.at(2 * step) % 8; left != 0; --left)
      arrive(numbered_frame(++frames, 600), 0, now);
    poll_at(now);
    const TopologyRevision next = revise_by_flags(topology, "lan", Action::Sides::both,
                                                  {changes[draws.at(2 * step + 1) % changes.size()]}, {});
    topology = next.topology;
    std::vector<Revision> revisions;
    for (const DirectionSettings& settings : settings_for(topology))
      revisions.push_back({settings, next.changes[settings.index], true});
    worker->revise(*worker->prepare(revisions), clock_time);
    poll_until(now + 1999us);
  }
  poll_until(10s);
  ASSERT_EQ(in.sent.size(), frames);
  for (std::uint32_t i = 0; i < frames; ++i) ASSERT_EQ(in.sent[i].bytes, numbered_frame(i + 1, 600)) << i;
}

TEST_F(WorkerTest, ItGivesBackWhatItHoldsWhenItEnds) {
  run(
      one_link("rate: 1Gbit, delay: 1ms, reorder: 50% distance 90, slot: 5ms, flows: [{match: len > 999, "
               "rate: 1Mbit}]"));
  for (std::uint32_t number = 1; number <= 90; ++number)
    arrive(numbered_frame(number, std::size_t{20} * (number + 2)));
  poll_until(2ms);
  EXPECT_EQ(accounts().in_flight, 90U);
}

using MbufStoreTest = WithMbufs;

TEST_F(MbufStoreTest, ACopyHasItsOriginalsBytesPriorityAndCarry) {
  MbufStore store(mbufs, 0);
  rte_mbuf* const frame = store.make(numbered_frame(1, 90), 11);
  MbufStore::set_carry(frame, {12345, true, true, 7});
  rte_mbuf* const copy = store.clone(frame);
  EXPECT_TRUE(std::ranges::equal(MbufStore::bytes(copy), numbered_frame(1, 90)));
  EXPECT_EQ(MbufStore::priority(copy), 11U);
  EXPECT_EQ(MbufStore::carry(copy).extra_delay(), 12345);
  EXPECT_EQ(MbufStore::carry(copy).order, 7);
  EXPECT_EQ(store.make(FrameBytes(3000)), nullptr);
  for (rte_mbuf* const each : {frame, copy}) store.discard(each);
}

TEST_F(MbufStoreTest, ItKeepsOnlyAFewSpareBuffersAndNoneOfAnotherPool) {
  const MbufPool other(512, 2000, MbufPool::Backing::own, std::nullopt);
  {
    MbufStore store(mbufs, 0);
    for (int count = 0; count < 900; ++count) store.discard(mbuf_of(FrameBytes(60)));
    EXPECT_LE(mbufs.in_use(), 3 * burst_size);
    store.discard(rte_pktmbuf_alloc(other.get()));
    EXPECT_EQ(other.in_use(), 0U);
  }
  EXPECT_EQ(mbufs.in_use(), 0U);
}

}  // namespace
}  // namespace linksmith
