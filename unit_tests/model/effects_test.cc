// Reading and writing the keys with parts, patterns and flow rules.
#include "link/pattern/cursor.h"
#include "model/topology/lint.h"
#include "model/yaml_format/writers.h"
#include "support/random_links.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

std::string written(const std::string& keys) {
  return shaping_as_yaml(topology_of(one_link(keys)).shaping_at(0));
}

TEST(EffectKeys, TakeWordsOrAMap) {
  for (const char* keys :
       {"aqm: codel target 0.5 ms interval=20ms", "aqm: 'CoDel interval 20ms, target 500us'",
        "aqm: {type: codel, target: 0.5 ms, interval: 20ms}"})
    EXPECT_EQ(written(keys), "{aqm: codel target 500us interval 20ms}") << keys;
  EXPECT_EQ(written("corrupt: {share: 1%, payload: yes}"), "{corrupt: 1% payload}");
  EXPECT_EQ(written("corrupt: {ber: 1e-6, payload: false}"), "{corrupt: ber 1e-06}");
  EXPECT_EQ(written("aqm: gred min 30kB"),
            "{aqm: gentle-red min 30000B max 90000B probability 10% weight 0.002}");
  EXPECT_EQ(written("policer: 80 Mbit/s"), "{policer: 80Mbit burst 100000B}");
  EXPECT_EQ(written("slot: 5ms jitter 1ms"), "{slot: 4ms max 6ms}");
  EXPECT_EQ(written("aqm: none, slot: off, loss: 0, policer: 0, trace: none, reorder: none"), "{}");
}

TEST(EffectKeys, WhatIsWrittenReadsBackAsTheSame) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Topology topology = topology_of(one_link(random_keys(seed)));
    const std::string text = topology_as_yaml(topology);
    const Topology again = topology_of(text);
    ASSERT_EQ(topology_as_yaml(again), text);
    ASSERT_EQ(again.shaping_at(0).all_patterns().size(), topology.shaping_at(0).all_patterns().size());
  }
}

TEST(EffectKeys, AnInlinePatternIsPlacedByItsOwnSeedOrTheRuns) {
  const auto first_hit = [](const std::string& text) {
    return PatternCursor(*topology_of(text).shaping_at(0).patterns.at(0).pattern).hit();
  };
  // As `pattern create --seed 7` places it.
  EXPECT_EQ(first_hit("seed: 8\n" + one_link("patterns: [{exact: 0.2%, length: 1000, seed: 7}]")), 5U);
  const std::string unseeded = one_link("patterns: [{exact: 0.2%, length: 1000}]");
  EXPECT_EQ(first_hit("seed: 7\n" + unseeded),
            first_hit(one_link("patterns: [{exact: 0.2%, length: 1000, seed: 1019196048}]")));
  EXPECT_NE(first_hit("seed: 7\n" + unseeded), first_hit("seed: 8\n" + unseeded));
}

TEST(EffectKeys, MistakesAreRefusedWithThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"aqm: codle", "net.yaml:2: aqm: 'codle' is not understood in 'codle'; the nearest word is 'codel'"},
      {"aqm: codel target 5ms intervall 9ms", "the nearest word is 'interval'"},
      {"aqm: codel target", "'target' needs a value"},
      {"aqm: codel target 5", "target: '5' has no unit"},
      {"aqm: codel min 5", "'min' does not go with codel"},
      {"aqm: red min 9 max 9", "below its max"},
      {"aqm: red min 9 max 9kB", "both in packets"},
      {"loss: 1% 25%", "'25%' is not understood"},
      {"corrupt: 1e-6", "'ber 1e-6'"},
      {"patterns: [{at: 2ms-5ms, driven: time}]", "the n-th millisecond"},
      {"patterns: [{at: 3, filter: tcp}]", "'match'"},
      {"patterns: ['at: 3']", "in braces"},
      {"patterns: [{effect: delay, values: {1: 2ms,\n    5: 20}}]", "net.yaml:3: 5: '20' has no unit"},
      {"loss: 1% p 2%", "'1%' does not go with"},
      {"loss: 1% burst 0.5", "at least 1"},
      {"duplicate: 1", "has no unit"},
      {"corrupt: ber 0.5", "out of range"},
      {"reorder: 1% early distance 2", "not both"},
      {"patterns: [{at: 3, match: tcp prot 80}]", "net.yaml:2: match: 'tcp prot 80' is not a libpcap filter"},
      {"patterns: [{at: 30, length: 9}]", "net.yaml:2: at: position 30 is past the pattern's length of 9"},
      {"patterns: [{at: 3,7}]", "put a list in [brackets]"},
      {"patterns: [{at: 3, perflow: true}]", "'per_flow'"},
      {"patterns: [{file: a.pat, at: 3}]", "does not go with 'file'"},
      {"patterns: [{match: tcp}]", "give a pattern's 'file'"},
      {"patterns: [{at: 3, max_flows: 5}]", "only for per_flow"},
      {"patterns: [{at: 3, state: down}]", "effect: trigger"},
      {"patterns: [{at: 3, driven: time, per_flow: true, start: run}]", "its own clock"},
      {"patterns: [{effect: rate, driven: time, values: 1=0, match: tcp}]", "stops a whole queue"},
      {"patterns: [{effect: trigger, at: 3, link: wam, state: down}]",
       "net.yaml:2: there is no link 'wam'; the nearest is 'wan'"},
      {"patterns: [{effect: trigger, at: 3, set: {dealy: 1ms}}]", "'delay'"},
      {"patterns: [{effect: trigger, at: 3, link: wan}]", "say what it does"},
      {"flows: [{match: '', loss: 1%}]", "the filter is empty"},
      {"flows: [{match: udp, queue: 9}]", "give it a rate of its own"},
      {"flows: [{match: udp, bypass: true, loss: 1%}]", "takes no other keys"},
      {"flows: [{loss: 1%}, {match: udp}]", "takes every packet"}};
  for (const auto& one : cases) EXPECT_TRUE(contains(refusal([&] { written(one.first); }), one.second));
}

TEST(EffectKeys, ATraceAndARateReplaceEachOther) {
  const Scratch scratch;
  const std::string trace = "trace: '" + scratch.write("a trace", "1\n") + "'";
  const Topology topology = topology_of(one_link(trace + ", reverse: {rate: 1Mbit}"));
  EXPECT_EQ(topology.shaping_at(0).nominal_rate().bits_per_second, 12'032'000U);
  EXPECT_EQ(topology.shaping_at(1).nominal_rate().bits_per_second, 1'000'000U);
  EXPECT_EQ(topology.inputs().back().path, scratch.path("a trace"));
  EXPECT_TRUE(contains(refusal([&] { written(trace + ", rate: 1Mbit"); }), "keep one"));
}

TEST(EffectKeys, AKeyThatCanDoNothingIsPointedOut) {
  const auto advice = [](const std::string& keys) {
    const std::vector<std::string> lines = lint_warnings(topology_of(one_link(keys)));
    return lines.empty() ? "" : lines.front();
  };
  EXPECT_TRUE(contains(advice("aqm: pie"), "aqm has no effect without a rate"));
  EXPECT_TRUE(contains(advice("distribution: normal"), "without jitter"));
  EXPECT_TRUE(contains(advice("patterns: [{effect: trigger, at: 1, actions: {2: {state: down}}}]"),
                       "has the value 2"));
  EXPECT_TRUE(contains(advice("patterns: [{effect: delay, match: udp, values: 1=1ms}]"), "wait behind"));
  EXPECT_TRUE(contains(advice("patterns: [{effect: trigger, at: 1, set: {rate: 0}}]"), "means no limit"));
  EXPECT_EQ(advice("aqm: pie, queue: 9ms, patterns: [{effect: rate, values: 1=1Mbit}]"), "");
}

}  // namespace
}  // namespace linksmith
