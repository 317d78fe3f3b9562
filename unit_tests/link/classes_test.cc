// Nested rules that share rates, by priority and by weight.
#include <fmt/format.h>

#include <random>

#include "link/changing_link.h"
#include "link/sources.h"
#include "support/random_links.h"

namespace linksmith {
namespace {

// Expects each source, from port 1 on, to get its figure within 1% once the queues have filled.
void expect_shares(const std::string& keys, const std::vector<Source>& sources,
                   const std::vector<double>& mbits) {
  Rig rig("queue: 40, " + keys);
  const Offered offered = offer(rig, sources, 1100 * ms);
  for (std::size_t i = 0; i < mbits.size(); ++i)
    EXPECT_NEAR(offered.mbit(sources[i].port, 100 * ms, 1100 * ms), mbits[i], mbits[i] / 100)
        << i << " of " << keys;
}

std::string class_for(int port, const std::string& keys) {
  return fmt::format("{{name: c{0}, match: {{src_port: {0}}}, {1}}}, ", port, keys);
}

TEST(Classes, WeightsShareBytesWhateverTheFramesLengths) {
  expect_shares("rate: 70Mbit, flows: [" + class_for(1, "weight: 1") + class_for(2, "weight: 2") +
                    class_for(3, "weight: 0.25") + class_for(4, "weight: 0.25") + "]",
                {{1, 40, 1514}, {2, 50, 200}, {3, 20, 64}, {4, 20, 1400}}, {20, 40, 5, 5});
  expect_shares("rate: 30Mbit, flows: [" + class_for(1, "weight: 0.001") + class_for(2, "weight: 0.002") +
                    class_for(3, "weight: 1000") + "]",
                {{1, 40}, {2, 40}}, {10, 20});
}

TEST(Classes, PriorityIsStrictAndWhatIsLeftGoesToTheNext) {
  expect_shares("rate: 50Mbit, flows: [" + class_for(1, "priority: 0") +
                    class_for(2, "priority: 1, rate: 15Mbit") + class_for(3, "priority: 7") + "]",
                {{1, 10, 200}, {2, 40}, {3, 40}, {4, 5}}, {10, 15, 20, 5});
}

TEST(Classes, ThePacketsOfNoRuleAreAClassOfWeightOne) {
  expect_shares("rate: 40Mbit, flows: [" + class_for(1, "weight: 3") + "]", {{1, 50}, {9, 50}}, {30, 10});
}

TEST(Classes, AClassBelowItsShareGetsItsWholeRateAndLeavesTheRest) {
  for (const std::size_t length : {64U, 300U, 1514U}) {
    for (const double rate : {3.0, 17.0, 19.5}) {
      expect_shares("rate: 60Mbit, flows: [" + class_for(1, fmt::format("rate: {}Mbit", rate)) +
                        class_for(2, "weight: 1") + class_for(3, "rate: 50Mbit") + "]",
                    {{1, 25, length}, {2, 60, 1514}, {3, 60, 777}}, {rate, (60 - rate) / 2, (60 - rate) / 2});
    }
  }
}

TEST(Classes, EachOfThreeLevelsBoundsItsChildren) {
  const std::string keys = R"(rate: 60Mbit, flows: [
      {name: a, match: {src_port: 1-3}, rate: 40Mbit, weight: 9, flows: [
          {name: x, match: {src_port: 1-2}, rate: 12Mbit, flows: [{name: p, match: src port 1, weight: 3}, {name: q, weight: 1}]},
          {name: y, weight: 1}]},
      {name: b, match: {src_port: 4}, rate: 50Mbit}])";
  expect_shares(keys, {{1, 30}, {2, 30, 300}, {3, 50}, {4, 50}}, {9, 3, 28, 20});
  expect_shares(keys, {{1, 30}, {3, 5}, {4, 50}}, {12, 5, 43});
}

TEST(Classes, ARateInsideAClassThatLagsLeavesNoGapAndHoldsUpNoPriorityPacket) {
  for (const int weight : {4, 5, 8, 12, 25}) {
    Rig rig("rate: 10Mbit, queue: 20, flows: [" + class_for(9, "priority: 0") +
            "{name: p, match: {src_port: 1-2}, rate: 2Mbit, flows: [" +
            class_for(1, "priority: 0, rate: 1Mbit") + "]}, " +
            class_for(3, fmt::format("weight: {}", weight)) + "]");
    const Offered offered =
        offer(rig, {{1, 12, 1250}, {2, 12, 1250}, {3, 12, 1250}, {9, 0.0973, 125}}, 2100 * ms);
    EXPECT_NEAR(offered.mbit(0, 100 * ms, 2100 * ms), 10, 0.01) << weight;
    EXPECT_NEAR(offered.mbit(3, 100 * ms, 2100 * ms), 9.9027 * weight / (weight + 1), 0.08) << weight;
    EXPECT_LE(offered.delays(9).back(), 1100 * us) << weight;
  }
}

TEST(Classes, JumboFramesNeedNoMtuToGetTheirShare) {
  Rig rig("queue: 40, rate: 100Mbit, flows: [" + class_for(1, "priority: 0, rate: 60Mbit") + "]");
  EXPECT_NEAR(offer(rig, {{1, 100, 9000}, {2, 100, 9000}}, 1100 * ms).mbit(1, 100 * ms, 1100 * ms), 60, 0.3);
}

TEST(Classes, FifteenBranchesNeverExceedTheTrunkAndFillIt) {
  for (const double rate : {6.0, 16.0}) {
    std::string flows;
    std::vector<Source> sources;
    for (std::uint16_t port = 1; port <= 15; ++port) {
      flows += class_for(port, fmt::format("rate: {}Mbit", rate));
      sources.push_back({port, 20, 1250});
    }
    expect_shares("rate: 100Mbit, flows: [" + flows + "]", sources,
                  std::vector(15, std::min(rate, 100.0 / 15)));
    Rig rig("rate: 100Mbit, flows: [" + flows + "]");
    const std::vector<Stamped> out = offer(rig, sources, 100 * ms).out;
    for (std::size_t i = 1; i < out.size(); ++i)
      ASSERT_GE(out[i].nanoseconds - out[i - 1].nanoseconds, 100 * us) << i;
  }
}

TEST(Classes, ATraceOrABucketOrARatePatternBoundsItsChildrenToo) {
  const std::string flows = "flows: [" + class_for(1, "weight: 3") + class_for(2, "rate: 30Mbit") + "]";
  expect_shares("rate: 20Mbit, burst: 9kB, " + flows, {{1, 30}, {2, 30}}, {15, 5});
  expect_shares(
      "patterns: [{effect: rate, driven: time, length: 10, end: wrap, values: '1=40Mbit,6=0'}], " + flows,
      {{1, 30}, {2, 30}}, {15, 5});
  const Scratch scratch;
  expect_shares("trace: " + scratch.write("link.trace", "1\n1\n1\n1\n") + ", " + flows,
                {{1, 50, 1514}, {2, 50, 1514}}, {3 * 12.112, 12.112});
}

TEST(Classes, APriorityPacketWaitsOnlyForTheFrameThatIsBeingSent) {
  // At 10 Mbit/s, 1250 bytes take 1 ms and 125 bytes 100 us.
  const std::string inside = "flows: [" + class_for(1, "priority: 0") + "]";
  for (const std::string& keys :
       {"rate: 10Mbit, " + inside, "rate: 1Gbit, flows: [{rate: 10Mbit, " + inside + "}]",
        "rate: 10Mbit, flows: [{rate: 10Mbit, " + inside + "}]",
        "rate: 10Mbit, flows: [{rate: 25Mbit, " + inside + "}]",
        "rate: 10Mbit, flows: [{weight: 2, flows: [{rate: 1Gbit, " + inside + "}]}]"}) {
    Rig rig(keys);
    const Times delays = offer(rig, {{1, 0.0973, 125}, {2, 30, 1250}}, 3000 * ms).delays(1);
    EXPECT_EQ(delays.size(), 292U) << keys;
    EXPECT_GE(delays.front(), 100 * us) << keys;
    EXPECT_LE(delays.back(), 1100 * us) << keys;
    EXPECT_GT(delays.back(), 1000 * us) << keys;
  }
}

TEST(Classes, ARuleThatIsAloneAndSlowerLeavesAsIfItHadNoParent) {
  for (const std::string keys :
       {"rate: 60Mbit, queue: 30", "rate: 33333333bit, overhead: 24, aqm: codel target 200us interval 2ms",
        "rate: 70Mbit, aqm: red weight 0.1, jitter: 1ms", "rate: 50Mbit, queue: 0",
        "rate: 50Mbit, queue: 9, aqm: drop-head",
        "rate: 80Mbit, patterns: [{effect: rate, driven: time, length: 7, values: '1=90Mbit,4=33Mbit'}]"}) {
    const auto run = [&](const std::string& above) {
      Rig rig(fmt::format("{}flows: [{{name: only, delay: 1ms, {}}}]", above, keys));
      for (const Stamped& frame : random_traffic(3)) {
        rig.drain(at(frame.nanoseconds));
        rig.arrive(frame.nanoseconds, {frame.bytes});
      }
      return rig.drain();
    };
    EXPECT_TRUE(run("rate: 40Gbit, ") == run("")) << keys;
    if (keys.find("patterns") == std::string::npos) {
      EXPECT_TRUE(run("rate: 77777777bit, ") == run("")) << keys;
    }
  }
  Rig deep("rate: 100Mbit, flows: [{rate: 1Gbit, flows: [{rate: 20Mbit, flows: [{rate: 8Mbit}]}]}]");
  deep.arrive_sized(0, {1000, 100, 1500});
  EXPECT_EQ(deep.departures(), (Times{1000 * us, 1100 * us, 2600 * us}));
}

TEST(Classes, ARuleInheritsFromItsParentWhosePatternsAndCountsCoverIt) {
  Rig rig(R"(delay: 1ms, flows: [{name: paris, match: {src_port: 1-3}, delay: 5ms, patterns: [{at: [3, 5]}],
      flows: [{name: voice, match: {src_port: 1}}, {name: far, match: {src_port: 2}, delay: 9ms}]}])");
  std::vector<FrameBytes> frames;
  frames.reserve(8);
  for (std::uint32_t number = 0; number < 8; ++number)
    frames.push_back(ip_frame({.port = static_cast<std::uint16_t>(1 + number % 4), .number = number}));
  rig.arrive(0, frames);
  EXPECT_EQ(rig.survivors(), (Numbers{3, 7, 0, 4, 6, 1}));
  EXPECT_EQ(rig.departures(), (Times{ms, ms, 5 * ms, 5 * ms, 5 * ms, 9 * ms}));
  const std::vector<RuleResult> rules = rig.direction().rule_results();
  EXPECT_EQ(rules[2].name, "paris/voice");
  EXPECT_EQ(std::tuple(rules[1].accounts.received, rules[1].accounts.sent, rules[2].accounts.sent,
                       rules[3].accounts.dropped()),
            std::tuple(6U, 4U, 2U, 1U));
}

const std::string two_branches = R"(rate: 100Mbit, flows: [
    {name: paris, match: {src_port: 1-2}, rate: 10Mbit, delay: 5ms, flows: [{name: voice, match: {src_port: 1}, priority: 0}]},
    {name: rome, match: {src_port: 3}, rate: 20Mbit, delay: 280ms}])";

TEST(Classes, EventsAndTriggersChangeRulesByNameAndRepeat) {
  ChangingLink link("queue: 5, " + two_branches, R"(events:
    - {at: 100ms, every: 400ms, link: wan/paris, state: down}
    - {at: 200ms, every: 400ms, link: wan/paris, state: up}
    - {at: 800ms, link: [wan/r*, wan/paris], set: {rate: 5Mbit, delay: 0}})");
  const Offered offered = offer(link, {{1, 1, 125}, {2, 30}, {3, 30}}, 2000 * ms);
  for (const std::int64_t start : {100 * ms, 500 * ms, 900 * ms, 1700 * ms}) {
    EXPECT_EQ(offered.mbit(1, start + 20 * ms, start + 100 * ms), 0) << start;
    EXPECT_NEAR(offered.mbit(1, start + 120 * ms, start + 220 * ms), 1, 0.02) << start;
  }
  EXPECT_NEAR(offered.mbit(3, 300 * ms, 700 * ms), 20, 0.1);
  EXPECT_NEAR(offered.mbit(3, 1200 * ms, 2000 * ms), 5, 0.05);
  EXPECT_EQ(link.direction().rule_results()[2].accounts.dropped(Drop::down), 500U);

  ChangingLink triggered(two_branches +
                         ", patterns: [{effect: trigger, at: 3, link: wan/rome, set: {loss: 100%}}]");
  EXPECT_EQ(offer(triggered, {{3, 1}}, 80 * ms).out.size(), 2U);
}

TEST(Classes, ALiveChangeToOneRuleMovesNoFrameOfAnotherAndKeepsWhatEventsHaveSet) {
  const auto run = [](const std::function<void(ChangingLink&, std::int64_t)>& change) {
    ChangingLink link(two_branches, "events: [{at: 10ms, link: wan/paris, set: {delay: 7ms}}]");
    return offer(link, {{1, 1, 125}, {2, 12}}, 200 * ms,
                 {{100 * ms + 1, [&](std::int64_t time) { change(link, time); }}})
        .out;
  };
  const std::vector<Stamped> unchanged = run([](ChangingLink&, std::int64_t) {});
  EXPECT_TRUE(unchanged == run([](ChangingLink& link, std::int64_t time) { link.remove(time, "wan/rome"); }));
  EXPECT_TRUE(unchanged == run([](ChangingLink& link, std::int64_t time) {
                link.set(time, "wan/rome", {{"rate", "1Mbit"}});
              }));
  EXPECT_TRUE(unchanged == run([](ChangingLink& link, std::int64_t time) {
                link.set(time, {{"flows", "{name: rome, loss: 9%}"}});
              }));
  EXPECT_TRUE(unchanged == run([](ChangingLink& link, std::int64_t time) {
                link.add(time, "wan/paris/video", {{"match", "port 9"}, {"weight", "2"}});
              }));
  EXPECT_FALSE(unchanged ==
               run([](ChangingLink& link, std::int64_t time) { link.remove(time, "wan/paris/voice"); }));
}

TEST(Classes, ANewRuleMovesNoFrameThatAnotherHasRewritten) {
  const auto run = [](bool changes) {
    ChangingLink link("flows: [{name: new, match: {dscp: 0}, rewrite: dscp ef, rate: 1Mbit, queue: 500}]");
    const auto add = [&](std::int64_t time) {
      changes ? link.add(time, "wan/other", {{"match", "port 9"}, {"delay", "1ms"}}) : void();
    };
    return offer(link, {{1, 12}}, 100 * ms, {{30 * ms + 1, add}}).out;
  };
  EXPECT_TRUE(run(true) == run(false));
}

TEST(Classes, TheFirstClassOnABusyLinkMovesNoFrame) {
  const auto run = [](bool changes) {
    ChangingLink link("rate: 10Mbit, delay: 3ms");
    const auto add = [&](std::int64_t time) {
      changes ? link.add(time, "wan/new", {{"match", "port 9"}, {"rate", "1Mbit"}}) : void();
    };
    const auto remove = [&](std::int64_t time) { changes ? link.remove(time, "wan/new") : void(); };
    return offer(link, {{1, 12}}, 100 * ms, {{30 * ms + 1, add}, {60 * ms + 1, remove}}).out;
  };
  EXPECT_TRUE(run(true) == run(false));
}

TEST(Classes, ABypassedLinkOrRuleHasNoEffectsUntilTheyArePutBack) {
  ChangingLink link("loss: 50%, " + two_branches);
  const auto bypass = [&](const char* name, const char* on) {
    return [&, name, on](std::int64_t time) { link.set(time, name, {{"bypassed", on}}); };
  };
  const Offered offered = offer(link, {{2, 200}}, 900 * ms,
                                {{0, bypass("wan", "true")},
                                 {300 * ms, bypass("wan", "false")},
                                 {600 * ms, bypass("wan/paris", "true")}});
  EXPECT_EQ(offered.mbit(2, 0, 280 * ms), 200);
  EXPECT_NEAR(offered.mbit(2, 400 * ms, 600 * ms), 10, 0.1);
  EXPECT_NEAR(offered.mbit(2, 700 * ms, 900 * ms), 100, 0.1);
}

TEST(Classes, ManyChangesUnderLoadLoseDuplicateAndReorderNothing) {
  const std::vector<std::vector<std::string>> lists{
      {class_for(1, "rate: 9Mbit, delay: 4ms"), class_for(2, "priority: 0")},
      {"{name: c1, match: {src_port: 1-2}, rate: 20Mbit, flows: [" + class_for(2, "rate: 8Mbit") + "]}"},
      {"{name: c1, match: {src_port: 1-2}, flows: [" + class_for(2, "rate: 8Mbit") + "]}",
       "{name: c2, match: {src_port: 3}, weight: 4}"},
      {"{name: c2, match: {src_port: 2-3}, aqm: fq_codel limit 99999 target 60s, rate: 20Mbit, background: "
       "1Mbit}"},
      {class_for(3, "bypass: true")},
      {}};
  const std::vector<Flags> keys{{{"rate", "25Mbit"}},
                                {{"rate", "off"}},
                                {{"rate", "40Mbit"}, {"burst", "3kB"}},
                                {{"burst", "0"}},
                                {{"background", "3Mbit"}},
                                {{"background", "off"}},
                                {{"aqm", "fq_codel limit 99999 target 60s flows 7"}},
                                {{"aqm", "off"}},
                                {{"bypassed", "true"}},
                                {{"bypassed", "off"}}};
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    std::mt19937_64 random(seed);
    ChangingLink link("rate: 30Mbit, delay: 1ms, queue: 99999");
    std::multimap<std::int64_t, std::function<void(std::int64_t)>> changes;
    for (int i = 0; i < 60; ++i) {
      changes.emplace(random() % (200 * ms), [&](std::int64_t time) {
        std::vector<std::string> rules = lists[random() % lists.size()];
        for (std::string& rule : rules) rule.erase(rule.rfind('}') + 1);
        random() % 2 == 0 ? link.set_rules(time, rules) : link.set(time, keys[random() % keys.size()]);
      });
    }
    const Offered offered =
        offer(link, {{1, 10, 300}, {2, 10}, {3, 10, 1400}, {4, 3, 100}}, 200 * ms, changes);
    ASSERT_EQ(offered.out.size(), offered.arrivals.size()) << seed;
    for (std::uint16_t port = 1; port <= 4; ++port)
      ASSERT_TRUE(std::ranges::is_sorted(offered.of(port), {},
                                         [](const Stamped& frame) { return number_of(frame.bytes); }))
          << seed << ' ' << port;
  }
}

}  // namespace
}  // namespace linksmith
