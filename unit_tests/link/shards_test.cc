// A direction that is spread over several shards must act as one link. Where the shards take their frames in
// turn, that can be checked to the nanosecond against a direction that is not spread.
#include <random>
#include <thread>

#include "link/rig.h"
#include "model/topology_revision.h"
#include "support/random_links.h"

namespace linksmith {
namespace {

class Shards {
 public:
  Shards(std::size_t count, const std::string& keys, const std::string& rest = "")
      : topology_(seeded(one_link(keys) + rest)) {
    const auto shared =
        count == 1 ? nullptr : std::make_shared<pipeline::SharedDirection>(std::make_shared<NoticeBoard>());
    while (rigs.size() < count) {
      rigs.push_back(std::make_unique<Rig>(settings_for(topology_).front(), 64 * mebibyte, gibibyte,
                                           pipeline::Shard{shared, rigs.empty()}));
    }
    for (const auto& rig : rigs) rig->scheduler().begin(at(0));
  }

  void arrive(std::int64_t time, std::size_t shard, const std::vector<FrameBytes>& frames) {
    run_until(time);
    rigs[shard % rigs.size()]->arrive(time, frames);
    for (const auto& rig : rigs) rig->scheduler().read_notices(at(time));
  }

  void set(std::int64_t time, const std::vector<LinkFlag>& flags) {
    run_until(time - 1);
    TopologyRevision next = revise_by_flags(topology_, "wan", Action::Sides::forward, flags, {});
    topology_ = std::move(next.topology);
    const Revision revision{settings_for(topology_).front(), next.changes[0], next.rewires};
    for (const auto& rig : rigs) rig->direction().catch_up();
    for (const auto& rig : rigs)
      rig->direction().revise(revision, *rig->direction().prepare(revision), at(time));
  }

  // All frames that have left, in an order that does not depend on their shards.
  std::vector<std::pair<std::int64_t, FrameBytes>> out() {
    std::vector<std::pair<std::int64_t, FrameBytes>> all;
    for (const auto& rig : rigs) {
      for (const Stamped& frame : rig->drain()) all.emplace_back(frame.nanoseconds, frame.bytes);
    }
    std::ranges::sort(all);
    return all;
  }

  Accounts accounts() const {
    Accounts all;
    for (const auto& rig : rigs) all += rig->accounts();
    return all;
  }

  std::vector<std::unique_ptr<Rig>> rigs;

 private:
  void run_until(std::int64_t time) {
    for (const auto& rig : rigs) {
      rig->drain(at(time));
      if (++turns_ % 7 == 0) rig->direction().keep_up(1);
    }
  }

  Topology topology_;
  std::size_t turns_ = 0;
};

// About 110 Mbit/s for 90 ms, in bursts of one connection each. `change` is called half-way.
void offer_connections(Shards& link, std::uint64_t seed, bool has_one_size,
                       const std::function<void(std::int64_t)>& change = {}) {
  std::mt19937_64 random(seed);
  std::int64_t time = 1;
  for (std::uint32_t number = 1, burst = 0; burst < 500; ++burst) {
    if (random() % 3 != 0) time += static_cast<std::int64_t>(random() % 540'000);
    if (burst == 250 && change) change(++time);
    const std::uint64_t connection = random() % 6;
    std::vector<FrameBytes> frames;
    for (std::uint64_t left = 1 + random() % 8; left != 0; --left, ++number) {
      const std::size_t size = has_one_size ? 500 : 4 + random() % 1000;
      frames.push_back(!has_one_size && number % 97 == 0
                           ? arp_frame()
                           : ip_frame({.protocol = connection % 2 == 0 ? tcp : udp,
                                       .port = static_cast<std::uint16_t>(1000 + connection),
                                       .size = size - (has_one_size && connection % 2 == 0 ? 12 : 0),
                                       .number = number,
                                       .sequence = number * 2000}));
    }
    link.arrive(time, connection, frames);
  }
}

void expect_as_one(const std::string& keys, bool has_one_size, const std::string& rest = "",
                   const std::vector<LinkFlag>& flags = {}) {
  for (const std::size_t count : {2U, 3U}) {
    Shards one(1, keys, rest);
    Shards many(count, keys, rest);
    for (Shards* const link : {&one, &many}) {
      offer_connections(*link, count, has_one_size, [&](std::int64_t time) {
        if (!flags.empty()) link->set(time, flags);
      });
    }
    const auto expected = one.out();
    const auto out = many.out();
    EXPECT_GT(expected.size(), 300U) << keys;
    const auto differs = std::ranges::mismatch(out, expected).in1 - out.begin();
    EXPECT_TRUE(out == expected) << count << " shards differ from frame " << differs << " of "
                                 << expected.size() << " on: " << keys << rest;
    EXPECT_TRUE(many.accounts() == one.accounts()) << keys << rest;
  }
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long keys take two lines
TEST(Shards, ShareOneRateAndOneQueueLimit) {
  for (const char* const keys : {"rate: 70Mbit, queue: 50", "rate: 33333333bit, queue: 9kB, overhead: 24",
                                 "rate: 120Mbit, queue: 0", "rate: 70Mbit, burst: 3kB, queue: 20",
                                 "rate: 70Mbit, burst: 200B, queue: 5", "rate: 90Mbit, burst: 5kB, queue: 0",
                                 "rate: 70Mbit, patterns: [{effect: queue, values: '1=5,900=40'}]",
                                 "flows: [{match: tcp, rate: 20Mbit, queue: 10}, {match: port 1001, bypass: "
                                 "true}, {rate: 50Mbit, queue: 30}]"})
    expect_as_one(std::string("delay: 1ms, ") + keys, true);
  for (const char* const keys : {"rate: 70Mbit", "rate: 130Mbit", "rate: 100Mbit, burst: 9kB",
                                 "rate: 80Mbit, cell: {size: 48, overhead: 5}"})
    expect_as_one(std::string("queue: 9000, ") + keys, false);
}

TEST(Shards, ShareOneCountOfPositions) {
  for (const char* const keys :
       {"loss: 5%", "loss: 5% burst 4", "loss: p13 3% p31 40% p32 10% p14 1%", "loss: 5% correlation 50%",
        "duplicate: 9%, corrupt: 5%", "policer: 60Mbit burst 9kB", "mtu: 800, loss: 9%",
        "delay: 2ms, jitter: 1ms, jitter_reorders: true, jitter_correlation: 60%",
        "patterns: [{exact: 3%, length: 500, end: wrap}, {effect: bit-error, every: 5, value: 500}]",
        "patterns: [{every: 7, match: udp}, {at: 2, count: tcp-data, per_flow: true}, {every: 5, count: "
        "tcp-data}]",
        "patterns: [{effect: loss-rate, values: '100=30%,300=0%,900=10%'}]",
        "loss: 3%, patterns: [{every: 9}], flows: [{match: tcp, loss: 9% burst 2, patterns: [{every: 4, "
        "match: port 1002}]}, "
        "{match: port 1001, bypass: true}, {match: port 1003, delay: 3ms}]"})
    expect_as_one(keys, false);
}

TEST(Shards, ShareClocksTriggersAndEvents) {
  for (const char* const keys : {"patterns: [{driven: time, at: 3-4, length: 9, end: wrap}]",
                                 "patterns: [{effect: rate, driven: time, length: 7, end: wrap, values: "
                                 "'1=190Mbit,3=0,4=33333333bit,6=unlimited'}]",
                                 "rate: 90Mbit, patterns: [{effect: trigger, values: '200=1,230=2', actions: "
                                 "{1: {state: down}, 2: {state: up, set: "
                                 "{rate: 140Mbit, loss: 9%}}}}]",
                                 "patterns: [{effect: trigger, driven: time, values: '5=1,42=2', actions: "
                                 "{1: {set: {rate: 50Mbit}}, 2: {set: {rate: none}}}}]"})
    expect_as_one(std::string("queue: 9000, ") + keys, false);
  expect_as_one("rate: 60Mbit, queue: 40, loss: 9%, patterns: [{at: 1-20}, {at: 3, match: udp}]", true,
                "events: [{at: 20ms, link: wan, set: {rate: 25Mbit}}, {at: 40ms, rewind: true}, {at: 60ms, "
                "rewind: true}]\n");
}
// NOLINTEND(bugprone-suspicious-missing-comma)

TEST(Shards, TakeLiveChangesAsOne) {
  const std::string keys =
      "rate: 60Mbit, queue: 40, delay: 1ms, loss: 4% burst 3, patterns: [{every: 11, match: udp}]";
  for (const LinkFlag& flag :
       std::vector<LinkFlag>{{"--rate", "rate", {"25Mbit"}},
                             {"--rate", "rate", {"none"}},
                             {"--queue", "queue", {"5"}},
                             {"--loss", "loss", {"20% burst 2"}},
                             {"--policer", "policer", {"30Mbit"}},
                             {"--pattern", "patterns", {"{at: 1-9}", "{every: 3, match: tcp}"}},
                             {"--flow", "flows", {"{match: tcp, loss: 30%}"}}})
    expect_as_one(keys, true, "", {flag});
  expect_as_one("rate: 60Mbit, burst: 2kB, queue: 40", true, "", {{"--burst", "burst", {"9kB"}}});
}

TEST(Shards, FramesThatARuleChangeMovesAreNeitherLostNorReordered) {
  Shards link(3, "queue: 9000, flows: [{name: rest, rate: 60Mbit}]");
  offer_connections(link, 1, true, [&](std::int64_t time) {
    link.set(time, {{"--flow", "flows", {"{name: slow, match: tcp, rate: 10Mbit}"}}});
  });
  std::map<std::uint16_t, std::uint32_t> latest;
  std::array<std::int64_t, 2> last_departure{};
  for (const auto& [time, frame] : link.out()) {
    const std::uint16_t port = load16(frame, 34);
    const std::uint32_t number = load32(frame, frame.size() - 4);
    EXPECT_LT(std::exchange(latest[port], number), number);
    // Frames of 542 bytes take 72,267 ns at the link's rate.
    EXPECT_GE(time - std::exchange(last_departure.at(port % 2U), time), 72'266) << time;
  }
  EXPECT_EQ(link.accounts().sent, link.accounts().received);
}

TEST(Shards, ARatePatternForSinglePacketsGivesTheSameTimesWithinRounding) {
  for (const std::string rate : {"", "rate: 80Mbit, "}) {
    const std::string keys = rate +
                             "queue: 9000, patterns: [{effect: rate, values: "
                             "'100=20Mbit,150=own,300=90Mbit,900=unlimited,950=70Mbit'}]";
    Shards one(1, keys);
    Shards many(3, keys);
    for (Shards* const link : {&one, &many}) offer_connections(*link, 5, true);
    const auto expected = one.out();
    const auto out = many.out();
    ASSERT_EQ(out.size(), expected.size());
    for (std::size_t i = 0; i < out.size(); ++i)
      ASSERT_LE(std::abs(out[i].first - expected[i].first), 100) << i << keys;
  }
}

// Each shard runs on a thread and a clock of its own, so they meet in the shared state in any order.
TEST(Shards, InParallelTheyLoseTheExactCountAndNeverExceedTheRate) {
  constexpr std::int64_t bursts = 5000;
  Shards link(2, "rate: 1Gbit, queue: 1000000, patterns: [{exact: 0.2%, length: 100000}]");
  {
    std::vector<std::jthread> threads;
    threads.reserve(link.rigs.size());
    for (const auto& rig : link.rigs) {
      threads.emplace_back([&rig] {
        for (std::int64_t burst = 0; burst < bursts; ++burst)
          rig->arrive_sized(burst, std::vector<std::size_t>(10, 125));
      });
    }
  }
  const auto out = link.out();
  EXPECT_EQ(link.accounts().dropped(Drop::pattern), 200U);
  ASSERT_EQ(out.size(), 99'800U);
  for (std::size_t i = 1; i < out.size(); ++i) ASSERT_EQ(out[i].first - out[i - 1].first, us) << i;
}

TEST(Shards, WithMixedSizesAQueueLimitInPacketsHoldsWithinABurst) {
  Shards link(3, "rate: 50Mbit, queue: 300");
  offer_connections(link, 9, false, [&](std::int64_t time) {
    std::uint64_t queued = 0;
    for (const auto& rig : link.rigs) {
      rig->direction().conditions(at(time));
      queued += rig->direction().queued().frames;
    }
    EXPECT_NEAR(static_cast<double>(queued), 300, 8);
  });
}

TEST(Shards, WhatTheyCannotShareIsNamed) {
  for (const auto& [keys, name] :
       {std::pair{"rate: 1Gbit, aqm: codel", "aqm"},
        {"slot: 1ms", "slot"},
        {"flows: [{match: tcp, rate: 1Mbit, aqm: pie}]", "aqm"},
        {"patterns: [{effect: trigger, at: 5, actions: {1: {set: {slot: 1ms}}}}]", "slot"},
        {"rate: 1Gbit, burst: 2kB, patterns: [{effect: rate, values: 5=1Mbit}]",
         "burst together with a rate pattern for single packets"},
        {"rate: 1Gbit, burst: 2kB, reorder: 1%, policer: 1Mbit, jitter: 1ms", ""}})
    EXPECT_EQ(pipeline::obstacle_to_spreading(link_with(keys)), name) << keys;
}

}  // namespace
}  // namespace linksmith
