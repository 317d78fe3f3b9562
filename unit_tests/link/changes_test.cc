// Events, and changes to a direction that is running.

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "link/changing_link.h"
#include "support/random_links.h"

namespace linksmith {
namespace {

// With 8 Mbit/s, a byte takes a microsecond.
// A change of keys is made by itself, or together with a rewiring.
class EachWay : public testing::TestWithParam<bool> {
 protected:
  static bool anew() { return GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(Changes, EachWay, testing::Bool());

TEST_P(EachWay, TheRestOfAFrameGoesAtTheNewRateAndTheQueueGetsTheNewDelay) {
  ChangingLink link("rate: 8Mbit, delay: 10ms");
  link.arrive_sized(0, {1000, 1000, 1000});
  link.set(1500 * us, {{"rate", "4Mbit"}, {"delay", "20ms"}, {"queue", "0"}}, anew());
  EXPECT_EQ(link.departures(), (Times{11 * ms, 22500 * us, 24500 * us}));
}

TEST_P(EachWay, NothingOvertakesOrLeavesEarlyWhenKeysAreTurnedOff) {
  ChangingLink link("rate: 8Mbit, delay: 10ms");
  link.arrive_sized(0, {1000, 1000, 1000});
  link.set(1500 * us, {{"rate", "off"}, {"delay", "0"}}, anew());
  link.arrive_sized(2 * ms, {64});
  link.stream(12 * ms, 1, 1);
  EXPECT_EQ(link.departures(), (Times{11 * ms, 11 * ms, 11 * ms, 11 * ms, 12 * ms}));
  EXPECT_EQ(link.survivors(), (Numbers{1, 2, 3, 4, 5}));

  ChangingLink backlog("rate: 8Mbit");
  backlog.arrive_sized(0, {1000, 1000});
  backlog.set(500 * us, {{"rate", "none"}}, anew());
  EXPECT_EQ(backlog.departures(), (Times{500 * us, 500 * us}));
}

TEST_P(EachWay, ABucketKeepsItsTokens) {
  ChangingLink link("rate: 8Mbit, burst: 1500B");
  link.arrive_sized(0, {1000, 1000, 1000});
  link.set(100 * us, {{"rate", "4Mbit"}}, anew());
  EXPECT_EQ(link.departures(), (Times{0, 900 * us, 2900 * us}));
}

TEST_P(EachWay, PatternsAndDrawsKeepTheirPlaces) {
  const std::string keys = "loss: 20%, patterns: [{at: [3, 40, 70]}]";
  Rig unchanged(keys);
  unchanged.stream(0, ms, 100);
  ChangingLink link(keys);
  link.stream(0, ms, 50);
  link.set(50 * ms, {{"delay", "5ms"}}, anew());
  link.stream(50 * ms, ms, 50);
  EXPECT_EQ(link.lost(), unchanged.lost());
  EXPECT_EQ(link.accounts().dropped(Drop::pattern), 3U);
}

TEST_P(EachWay, RewindRepeatsTheLosses) {
  ChangingLink link("loss: 20%, patterns: [{at: [3, 40]}]");
  link.stream(0, ms, 50);
  Numbers expected = link.lost();
  for (const std::uint32_t number : Numbers(expected)) expected.push_back(number + 50);
  link.direction().rewind(at(50 * ms));
  link.stream(50 * ms, ms, 50);
  EXPECT_EQ(link.lost(), expected);
}

TEST(Changes, NewPatternsStartAtTheNextPacketAndCanBeTakenAway) {
  ChangingLink link("rate: 8Mbit, delay: 3ms");
  link.arrive_sized(0, {1000, 1000, 1000});
  link.set(500 * us, {{"patterns", "{at: [2, 4]}"}, {"flows", "{match: arp, rate: 1Mbit}"}});
  link.arrive_sized(ms, {1000, 1000, 1000});
  link.set(1500 * us, {{"patterns", "off"}, {"flows", "none"}});
  link.arrive_sized(2 * ms, {1000});
  EXPECT_EQ(link.survivors(), (Numbers{1, 2, 3, 4, 6, 7}));
  EXPECT_EQ(link.departures(), (Times{4 * ms, 5 * ms, 6 * ms, 7 * ms, 8 * ms, 9 * ms}));
}

TEST(Changes, ARulesFramesKeepTheirOrderAndItsQueueItsState) {
  ChangingLink delayed("flows: [{delay: 30ms}]");
  delayed.stream(0, ms, 1);
  delayed.set(ms, {{"flows", "{match: not arp, delay: 1ms}"}});
  delayed.stream(2 * ms, ms, 1);
  EXPECT_EQ(delayed.departures(), (Times{30 * ms, 30 * ms}));

  for (const auto& [keys, expected] :
       {std::pair{"", Times{ms, 2 * ms, 3 * ms}}, {", burst: 1000B", {0, ms, 2 * ms}}}) {
    ChangingLink own(std::string("flows: [{rate: 8Mbit") + keys + "}]");
    own.arrive_sized(0, {1000, 1000, 1000});
    for (std::int64_t time = 300 * us; time < 3 * ms; time += 300 * us) own.set(time, {{"patterns", "none"}});
    EXPECT_EQ(own.departures(), expected);
  }
}

TEST(Changes, NewRulesLeaveThePatternsAndDrawsWhereTheyAre) {
  for (const std::string more : {"", ", ecn: true"}) {
    const std::string keys = "loss: 20%, patterns: [{at: [2, 60]}, {exact: 5%, length: 100}]" + more;
    Rig unchanged(keys);
    unchanged.stream(0, ms, 100);
    ChangingLink link(keys);
    link.stream(0, ms, 50);
    link.set(50 * ms, {{"flows", "{match: tcp, loss: 1%}"}});
    link.stream(50 * ms, ms, 50);
    EXPECT_EQ(link.lost(), unchanged.lost());
  }
}

FrameBytes from_port(std::uint16_t port, std::uint32_t number) {
  return ip_frame({.port = port, .size = 958, .number = number});
}

std::vector<Stamped> of_port(const std::vector<Stamped>& frames, std::uint16_t port) {
  std::vector<Stamped> own;
  std::ranges::copy_if(frames, std::back_inserter(own),
                       [&](const Stamped& frame) { return load16(frame.bytes, 34) == port; });
  return own;
}

TEST(Changes, AddingOrRemovingARuleMovesNoFrameOfAnother) {
  const std::string near =
      "{name: near, match: port 1, delay: 5ms, rate: 7Mbit, aqm: codel target 1ms interval 9ms, jitter: 1ms, "
      "loss: 9% burst 2}";
  const std::string far = "{name: far, match: port 2, delay: 280ms}";
  const std::string third = "{name: third, match: port 3, delay: 40ms, rate: 20Mbit}";
  const auto run = [&](const std::vector<std::string>& later_rules) {
    ChangingLink link("rate: 1Gbit, delay: 1ms, policer: 20Mbit, flows: [" + near + ", " + far + "]");
    for (std::uint32_t number = 0; number < 2000; ++number) {
      if (number == 1001 && !later_rules.empty()) link.set_rules(250 * us * number, later_rules);
      link.drain(at(250 * us * number));
      link.arrive(250 * us * number, {from_port(static_cast<std::uint16_t>(1 + number % 4), number)});
    }
    return link.drain();
  };
  const std::vector<Stamped> unchanged = run({});
  const std::vector<Stamped> appended = run({near, far, third});
  const std::vector<Stamped> removed = run({near});
  for (const std::uint16_t port : std::to_array<std::uint16_t>({1, 2, 3, 4})) {
    EXPECT_EQ(of_port(appended, port) == of_port(unchanged, port), port != 3) << port;
    EXPECT_EQ(of_port(removed, port) == of_port(unchanged, port), port != 2) << port;
    for (const auto& frames : {appended, removed})
      EXPECT_TRUE(std::ranges::is_sorted(of_port(frames, port), {}, [](const Stamped& frame) {
        return number_of(frame.bytes);
      })) << port;
  }
}

TEST(Changes, RemovingARuleKeepsTheOrderInALaterRulesQueue) {
  ChangingLink link(
      "flows: [{name: c, match: tcp, rate: 8Mbit}, {name: a, match: udp, rate: 8Mbit, delay: 10ms}]");
  link.arrive(0, {from_port(1, 1)});
  link.set_rules(2 * ms, {"{name: a, match: udp, rate: 8Mbit, delay: 1ms}"});
  link.arrive(3 * ms, {from_port(1, 2)});
  EXPECT_EQ(link.survivors(), (Numbers{1, 2}));
}

TEST(Changes, AConnectionThatMovesTwiceKeepsItsOrderAndItsCounts) {
  ChangingLink link("delay: 10ms");
  link.arrive(0, {from_port(1, 1)});
  link.set(ms, {{"delay", "0"}, {"flows", "{name: a, match: udp, rate: 8Mbit}"}});
  link.arrive(ms, {from_port(1, 2), from_port(1, 3)});
  link.set(1100 * us, {{"flows", "none"}});
  link.arrive(2 * ms, {from_port(1, 4)});
  EXPECT_EQ(link.survivors(), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(link.direction().rule_results().at(0).accounts.received, 4U);
  EXPECT_EQ(link.direction().rule_results().at(0).accounts.sent, 4U);
}

TEST(Changes, AppendingARuleDoesNotRunSlotsOrHoldsAhead) {
  const auto run = [](bool appends) {
    const std::string own = "{name: t, match: tcp, rate: 8Mbit}";
    ChangingLink link(
        "delay: 300ms, jitter: 300ms, jitter_reorders: true, slot: 100us, reorder: 20%, flows: [" + own +
        "]");
    link.stream(0, ms, 5);
    if (appends) link.set_rules(5 * ms, {own, "{name: z, match: icmp}"});
    link.stream(5 * ms, ms, 50);
    return link.drain();
  };
  EXPECT_TRUE(run(true) == run(false));
}

TEST(Changes, ANewSlotPatternStartsAtTheNextSlot) {
  ChangingLink link("slot: 1ms");
  link.stream(0, 10 * ms, 3);
  link.set(30 * ms, {{"patterns", "{effect: slot, values: '1=7ms,2=own'}"}});
  link.stream(30 * ms, 10 * ms, 2);
  EXPECT_EQ(link.departures(), (Times{ms, 11 * ms, 21 * ms, 37 * ms, 41 * ms}));
}

TEST(Changes, APacketThatWaitsForFollowersGetsThemAfterItsPatternOrRuleHasGone) {
  ChangingLink link("patterns: [{effect: reorder, values: 1=2}]");
  link.stream(0, ms, 2);
  link.set(2 * ms, {{"patterns", "{at: 900}"}});
  link.stream(3 * ms, ms, 2);
  EXPECT_EQ(link.survivors(), (Numbers{2, 3, 1, 4}));
  EXPECT_EQ(link.departures(), (Times{ms, 3 * ms, 3 * ms, 4 * ms}));

  // None can come now, so it goes at once.
  ChangingLink ruled("flows: [{match: not arp, reorder: 100% distance 5}]");
  ruled.stream(0, ms, 1);
  ruled.set(2 * ms, {{"flows", "none"}});
  EXPECT_EQ(ruled.departures(), Times{2 * ms});
}

TEST(Changes, RulesKeepTheirOwnCountsWhenThousandsComeAndGo) {
  ChangingLink link("delay: 1ms");
  for (std::int64_t round = 0; round < 90; ++round) {
    std::vector<std::string> rules{"{name: kept, match: port 1}"};
    for (int i = 0; i < (round % 3 == 0 ? 140 : 1); ++i)
      rules.push_back(fmt::format("{{name: r{}-{}, match: port 2, rate: 1Gbit}}", round, i));
    link.set_rules(round * 400 * us, rules);
    link.arrive(round * 400 * us, {from_port(1, 0), from_port(2, 0), from_port(3, 0)});
  }
  EXPECT_EQ(link.drain().size(), 270U);
  const std::vector<RuleResult> results = link.direction().rule_results();
  ASSERT_EQ(results.size(), 3U);
  for (std::size_t i = 0; i < results.size(); ++i)
    EXPECT_EQ(results[i].accounts.sent, i == 2 ? 1U : 90U) << i;
}

TEST(Changes, ReorderingCanBeTurnedOnLater) {
  ChangingLink link("ecn: true");
  link.set(0, {{"reorder", "100% gap 2"}});
  link.stream(0, ms, 3);
  EXPECT_EQ(link.survivors(), (Numbers{1, 3, 2}));
}

TEST(Changes, AThousandUnderLoadLoseDuplicateAndReorderNothing) {
  const std::vector<Flags> choices{{{"delay", "7ms"}},
                                   {{"delay", "0"}},
                                   {{"rate", "30Mbit"}},
                                   {{"rate", "off"}},
                                   {{"rate", "77Mbit"}, {"burst", "4kB"}},
                                   {{"burst", "0"}},
                                   {{"jitter", "1ms"}},
                                   {{"jitter", "off"}},
                                   {{"overhead", "ethernet"}},
                                   {{"cell", "48 overhead 5"}},
                                   {{"cell", "off"}},
                                   {{"patterns", "none"}},
                                   {{"patterns", "{effect: delay, values: 1-9=3ms}"}},
                                   {{"slot", "200us max 2ms packets 30"}},
                                   {{"slot", "off"}},
                                   {{"flows", "{rate: 60Mbit, delay: 4ms}"}},
                                   {{"flows", "{delay: 9ms}"}},
                                   {{"flows", "off"}}};
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    std::mt19937_64 random(seed);
    ChangingLink link("rate: 50Mbit, delay: 5ms, queue: 100000");
    for (std::int64_t step = 0; step < 1000; ++step) {
      link.stream(step * ms, 100 * us, 10, 100 + random() % 1000);
      link.set(step * ms + 950 * us, choices[random() % (step < 500 ? 8 : choices.size())],
               step > 600 && random() % 4 == 0);
    }
    Numbers all(10'000);
    std::iota(all.begin(), all.end(), 1U);
    ASSERT_EQ(link.survivors(), all) << seed;
    EXPECT_EQ(link.accounts().sent, 10'000U);
  }
}

TEST(Changes, AnyLinkKeepsItsAccountsAndItsMemory) {
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    ChangingLink link(random_keys(seed));
    std::uint64_t count = 0;
    for (const Stamped& frame : random_traffic(seed, 0)) {
      if (++count % 150 == 0) link.set(frame.nanoseconds, {{count == 300 ? "flows" : "loss", "off"}}, true);
      if (count % 170 == 0) link.direction().rewind(at(frame.nanoseconds));
      link.drain(at(frame.nanoseconds));
      link.arrive(frame.nanoseconds, {frame.bytes});
    }
    const Accounts accounts = link.accounts();
    EXPECT_EQ(accounts.received, 600U) << seed;
    EXPECT_EQ(accounts.received + accounts.duplicated,
              accounts.sent + accounts.dropped() + accounts.in_flight)
        << seed;
    EXPECT_EQ(accounts.sent, link.out().size()) << seed;
  }
}

TEST(Events, ComeFirstAtTheirTimesAndInTheFilesOrder) {
  ChangingLink link("delay: 1ms", R"(events:
  - {at: 4ms, link: wan, state: up}
  - {at: 2ms, link: wan, state: down}
  - {at: 4ms, link: wan, set: {delay: 9ms}}
  - {at: 4ms, link: wan, set: {delay: 3ms}}
  - {at: 5ms, link: wan, direction: reverse, state: down})");
  link.stream(0, ms, 6);
  EXPECT_EQ(link.departures(), (Times{1 * ms, 2 * ms, 7 * ms, 8 * ms}));
  EXPECT_EQ(link.accounts().dropped(Drop::down), 2U);
}

TEST(Events, RewindPatternsAndTheirClocks) {
  ChangingLink link("patterns: [{at: 2}, {driven: time, at: 4, start: run}]",
                    "events: [{at: 10ms, rewind: true}]");
  link.stream(0, ms, 20);
  EXPECT_EQ(link.lost(), (Numbers{2, 4, 12, 14}));
}

TEST(Events, OutliveARewiringAndDoNotHappenTwice) {
  ChangingLink link(
      "", "events: [{at: 1ms, link: wan, set: {delay: 5ms}}, {at: 30ms, link: wan, set: {delay: 7ms}}]");
  link.set(2 * ms, {{"delay", "1ms"}, {"patterns", "none"}});
  link.stream(10 * ms, 20 * ms, 2);
  EXPECT_EQ(link.departures(), (Times{11 * ms, 37 * ms}));
}

}  // namespace
}  // namespace linksmith
