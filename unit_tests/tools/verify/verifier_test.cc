#include "tools/verify/verifier.h"

#include "link/pattern/generators.h"
#include "model/pattern_files/pattern_file.h"
#include "support/refusal.h"
#include "support/topologies.h"
#include "tools/verify/virtual_network.h"

namespace linksmith::verify {
namespace {

using namespace std::chrono_literals;

class Verifier : public VirtualVerifier {
 protected:
  Verifier() {
    write_pattern("third.pat", pattern_at({.length = 10}, {{3, 3}}));
    write_pattern("tenth.pat", pattern_every({.end = PatternEnd::wrap, .length = 10}, 10));
    write_pattern("outage.pat", pattern_at({.length = 5000}, {{1, 300}, {400, 900}}));
  }

  void write_pattern(const std::string& name, const Pattern& pattern) {
    scratch.write(name, encode_pattern(pattern));
  }

  static std::string each(const std::string& verdict_and_way, std::initializer_list<const char*> tests) {
    std::string text;
    for (const char* const test : tests) text.append(verdict_and_way).append(" ").append(test).append("; ");
    return text;
  }
};

TEST_F(Verifier, MeasuresWhatWasBuilt) {
  const std::string keys = "rate: 54Mbit, overhead: ethernet, delay: 20ms, loss: 1%";
  const std::vector<Check> all = checks(keys, keys);
  EXPECT_EQ(findings(all), "");
  EXPECT_EQ(all.at(0).measured, 1);
  EXPECT_NEAR(all.at(1).measured.value_or(0), 54e6, 10);
  EXPECT_NEAR(all.at(2).measured.value_or(0), 0.020, 2e-9);
  EXPECT_NEAR(all.at(3).measured.value_or(1), 0, 2e-9);
  EXPECT_NEAR(all.at(4).measured.value_or(0), 0.01, 0.004);
  EXPECT_EQ(all.at(5).measured, 1000);
}

TEST_F(Verifier, PassesRightNetworksOfEveryKind) {
  for (const char* keys :
       {"rate: 64kbit, delay: 60s, queue: 100", "rate: 10Gbit", "rate: 10Mbit, burst: 1MB, delay: 1ms",
        "rate: 10Mbit, burst: 100B", "rate: 100Mbit, queue: 1", "rate: 100Mbit, queue: 3000B, loss: 5%",
        "rate: 10Mbit, mtu: 576, loss: 90%", "rate: 10Mbit, delay: 50ms, jitter: 20ms, loss: 2%",
        "rate: 10Mbit, delay: 50ms, jitter: 20ms, jitter_reorders: true",
        "rate: 10Mbit, delay: 1ms, jitter: 3ms", "rate: 10Mbit, patterns: [third.pat, tenth.pat], loss: 1%",
        "rate: 10Mbit, patterns: [outage.pat]"}) {
    EXPECT_EQ(findings(checks(keys, keys)), "") << keys;
  }
}

TEST_F(Verifier, SkipsWhatAnEffectCouldDisturbAndNeverFailsItsOwnLink) {
  const auto forward = [&](const std::string& effect) {
    const std::string keys = "rate: 10Mbit, delay: 5ms, forward: {" + effect + "}";
    return findings(checks(keys, keys));
  };
  EXPECT_EQ(forward("ecn: true"), "");
  EXPECT_EQ(forward("aqm: codel"), "skipped a->b queue; ");
  EXPECT_EQ(forward("aqm: pie"), "skipped a->b queue; ");
  EXPECT_EQ(forward("loss: 1% burst 4"), each("skipped a->b", {"bandwidth", "loss", "queue"}));
  EXPECT_EQ(forward("patterns: [{at: 1, count: tcp-data}]"), "skipped a->b pattern; ");
  const std::string rest = each("skipped a->b", {"bandwidth", "latency", "jitter", "loss", "queue"});
  for (const char* effect : {"duplicate: 5%", "corrupt: 5%", "reorder: 5%", "slot: 5ms", "cell: 48",
                             "policer: 1Mbit", "flows: [{match: udp, delay: 1ms}]"})
    EXPECT_EQ(forward(effect), rest) << effect;
  EXPECT_EQ(forward("state: down"), rest);
  EXPECT_EQ(forward("patterns: [{effect: trigger, at: 9, set: {delay: 1ms}}]"),
            rest + "skipped a->b pattern; ");
}

TEST_F(Verifier, OnTheSlowestLinksOnlyLossAndTheQueueAreOutOfReach) {
  for (const char* keys :
       {"rate: 1kbit", "rate: 1kbit, delay: 60s", "rate: 2400bit, delay: 1ms", "rate: 4kbit, delay: 1ms"}) {
    EXPECT_EQ(findings(checks(keys, keys)),
              each("skipped a->b", {"loss", "queue"}) + each("skipped b->a", {"loss", "queue"}))
        << keys;
  }
}

TEST_F(Verifier, SeesASmallErrorInDelayThroughJitter) {
  verify_settings.tests = {Quantity::bandwidth, Quantity::latency, Quantity::jitter};
  const std::string right = "rate: 10Mbit, delay: 20ms, jitter: 5ms, loss: 5%";
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(findings(checks(right, right + ", forward: {delay: 20.5ms}", seed)), "fail a->b latency; ")
        << seed;
  }
}

TEST_F(Verifier, BlamesOnlyWhatIsWrong) {
  const std::string right = "rate: 10Mbit, delay: 20ms, loss: 1%, queue: 1000";
  const std::vector<std::pair<const char*, const char*>> faults{
      {"rate: 9.9Mbit", "bandwidth"},
      {"rate: 10.1Mbit", "bandwidth"},
      {"rate: 1Mbit, queue: 3", "bandwidth"},
      {"rate: 0", "bandwidth"},
      {"mtu: 576", "bandwidth"},
      {"delay: 20.03ms", "latency"},
      {"delay: 19.97ms", "latency"},
      {"delay: 2s", "latency"},
      {"loss: 2%", "loss"},
      {"loss: 0", "loss"},
      {"loss: 50%", "loss"},
      {"duplicate: 1%", "loss"},
      {"flows: [{match: greater 1400, loss: 20%}]", "loss"},
      {"reorder: 10%", "jitter"},
      {"jitter: 1ms, jitter_reorders: true", "jitter"},
      {"jitter: 100us", "jitter"},
      {"jitter: 5ms", "jitter"},
      {"queue: 900", "queue"},
      {"queue: 1100", "queue"},
      {"queue: 20", "queue"},
      {"queue: 1000000", "queue"},
      {"aqm: red", "queue"}};
  for (const auto& [fault, quantity] : faults) {
    const std::vector<Check> all = checks(right, right + ", reverse: {" + fault + "}");
    EXPECT_EQ(findings(only(Verdict::inconclusive, all)), "") << fault;
    EXPECT_EQ(findings(only(Verdict::fail, all)), std::string("fail b->a ") + quantity + "; ") << fault;
    EXPECT_LT(elapsed, 200s) << fault;
  }
}

TEST_F(Verifier, AWrongMtuOrJitterIsNotBlamedOnTheQueue) {
  const std::string right = "rate: 50Mbit, delay: 10ms, queue: 50";
  EXPECT_EQ(findings(checks(right, right + ", reverse: {mtu: 1400}")),
            "fail b->a bandwidth; skipped b->a queue; ");
  EXPECT_EQ(findings(checks(right, right + ", reverse: {jitter: 1ms}")),
            "fail b->a jitter; skipped b->a queue; ");
}

TEST_F(Verifier, SaysWhyNothingWasChecked) {
  verify_settings.tests = {Quantity::pattern};
  const std::vector<Check> all = checks("", "");
  EXPECT_EQ(overall_verdict(all), Verdict::inconclusive);
  EXPECT_EQ(all.at(0).reason, "the file has nothing of this kind to check");
}

TEST_F(Verifier, ALinkAThousandTimesTooSlowIsFoundQuickly) {
  EXPECT_EQ(
      findings(checks("rate: 10Mbit, delay: 20ms", "rate: 10Mbit, delay: 20ms, reverse: {rate: 10kbit}")),
      "fail b->a bandwidth; skipped b->a loss; skipped b->a queue; ");
  EXPECT_LT(elapsed, 20s);
}

TEST_F(Verifier, ReportsTheRateThatALinkReallyHas) {
  EXPECT_NEAR(checks("rate: 10Mbit", "rate: 1Gbit").at(1).measured.value_or(0), 1e9, 1e4);
  const Check unexpected = checks("", "rate: 50Mbit").at(1);
  EXPECT_EQ(unexpected.verdict, Verdict::fail);
  EXPECT_NEAR(unexpected.measured.value_or(0), 50e6, 100);
}

TEST_F(Verifier, ADeadDirectionIsNotTestedFurther) {
  EXPECT_EQ(
      findings(checks("rate: 1Mbit", "rate: 1Mbit, forward: {loss: 100%}")),
      "fail a->b connectivity; " + each("skipped a->b", {"bandwidth", "latency", "jitter", "loss", "queue"}));
  EXPECT_EQ(overall_verdict(checks("loss: 100%", "loss: 100%")), Verdict::pass);
  EXPECT_EQ(overall_verdict(checks("loss: 100%", "")), Verdict::fail);
  EXPECT_EQ(overall_verdict(checks("state: down", "")), Verdict::fail);
}

TEST_F(Verifier, NoEffectLetsADeadDirectionPass) {
  const auto when_dead = [&](const std::string& effect) {
    return overall_verdict(checks("forward: {" + effect + "}", "forward: {state: down}"));
  };
  for (const char* effect : {"duplicate: 5%", "corrupt: 5%", "reorder: 5%", "slot: 5s", "cell: 48"}) {
    EXPECT_EQ(when_dead(effect), Verdict::fail) << effect;
    EXPECT_EQ(overall_verdict(checks(effect, effect)), Verdict::pass) << effect;
  }
  // These state a rate or a delay, which goes unmeasured.
  for (const char* effect :
       {"policer: 1Mbit", "flows: [{match: udp, delay: 9s}]",
        "patterns: [{effect: delay, driven: time, values: 1=9s, length: 9, end: hold}]"}) {
    EXPECT_EQ(when_dead(effect), Verdict::fail) << effect;
    EXPECT_EQ(overall_verdict(checks(effect, effect)), Verdict::inconclusive) << effect;
  }
  for (const char* effect : {"loss: 1% burst 4", "patterns: [{driven: time, at: 1-9}]"})
    EXPECT_EQ(when_dead(effect), Verdict::inconclusive) << effect;
  EXPECT_EQ(when_dead("flows: [{match: udp, state: down}]"), Verdict::pass);
}

TEST_F(Verifier, FindsAMissingOrAnExtraHitWhereverItIs) {
  const std::string plain = "rate: 10Mbit, delay: 20ms";
  const std::string with = plain + ", forward: {patterns: [one.pat]}";
  for (const std::uint64_t position : {1U, 3U, 33U, 40U, 70U, 150U, 300U, 9999U}) {
    write_pattern("one.pat", pattern_at({.length = position}, {{position, position}}));
    EXPECT_EQ(findings(checks(with, with)), "") << position;
    EXPECT_EQ(findings(checks(with, plain)), "fail a->b loss; fail a->b pattern; ") << position;
    EXPECT_EQ(findings(checks(plain, with)), "fail a->b loss; ") << position;
  }
}

TEST_F(Verifier, ASlowLinkGetsTheWholeBudgetToShowThatItLosesNothing) {
  verify_settings.tests = {Quantity::loss};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(findings(checks("rate: 1Mbit", "rate: 1Mbit, forward: {loss: 0.1%}", seed)), "fail a->b loss; ")
        << seed;
  }
  EXPECT_TRUE(contains(checks("rate: 64kbit", "rate: 64kbit").at(0).reason, "could go unseen"));
}

TEST_F(Verifier, SkipsWhatItCannotMeasureAndSaysWhy) {
  const auto skipped = [&](const std::string& keys, std::size_t index) {
    const Check check = checks(keys, keys).at(index);
    return check.verdict == Verdict::skipped ? check.reason : "not skipped";
  };
  EXPECT_TRUE(contains(skipped("", 1), "no rate is set"));
  EXPECT_TRUE(contains(skipped("rate: 400Gbit", 1), "beyond the tester's reach"));
  EXPECT_TRUE(contains(skipped("rate: 1Mbit, queue: 0", 1), "queue is too short"));
  EXPECT_TRUE(contains(skipped("rate: 1Mbit, delay: 5s, jitter: 2s", 2), "needs a --budget"));
  EXPECT_TRUE(contains(skipped("rate: 100kbit, loss: 0.01%", 4), "needs a --budget"));
  EXPECT_EQ(overall_verdict(std::vector{Check{Quantity::loss, {}}.with(Verdict::skipped)}),
            Verdict::inconclusive);
}

TEST_F(Verifier, AStallingMachineNeverFailsARightNetwork) {
  for (const char* keys : {"rate: 100Mbit, delay: 3ms, loss: 1%", "rate: 1Gbit, delay: 7ms, queue: 10",
                           "rate: 1Mbit, delay: 5ms", "delay: 2ms"}) {
    machine.stall = 1ms;
    EXPECT_EQ(overall_verdict(checks(keys, keys)), Verdict::pass) << keys;
    for (const Duration stall : {3ms, 5ms, 7ms}) {
      machine.stall = stall;
      const std::vector<Check> all = checks(keys, keys);
      EXPECT_NE(overall_verdict(all), Verdict::fail) << keys << ' ' << stall.count() << ' ' << findings(all);
    }
  }
}

TEST_F(Verifier, AQueueThatEmptiesSlowlyIsNotTakenForADeepOne) {
  verify_settings.tests = {Quantity::queue};
  const std::string right = "rate: 10Mbit, queue: 100";
  EXPECT_EQ(findings(checks(right, right + ", forward: {rate: 9.5Mbit}")), "inconclusive a->b queue; ");
  EXPECT_EQ(findings(checks(right, right + ", forward: {queue: 105}")), "fail a->b queue; ");
}

TEST_F(Verifier, ChecksOnlyWhatIsAskedForAndTakesOtherTolerances) {
  const std::string right = "rate: 10Mbit, delay: 20ms, loss: 1%";
  const std::string wrong = right + ", forward: {rate: 9.8Mbit, delay: 20.1ms, loss: 2%}";
  verify_settings.tests = {Quantity::latency};
  EXPECT_EQ(checks(right, wrong).size(), 2U);
  EXPECT_EQ(findings(checks(right, wrong)), "fail a->b latency; ");
  EXPECT_EQ(findings(checks(right, right + ", forward: {state: down}")),
            "fail a->b connectivity; skipped a->b latency; ");
  verify_settings = {.latency_tolerance = 150e-6,
                     .bandwidth_tolerance = 0.03,
                     .queue_tolerance = 0.05,
                     .loss_tolerance = 0.01};
  EXPECT_EQ(findings(checks(right, wrong)), "");
}

TEST_F(Verifier, ChecksALossOfOneInTenThousandWhereTheRateAllows) {
  verify_settings.tests = {Quantity::loss};
  EXPECT_EQ(findings(checks("rate: 50Mbit, forward: {loss: 0.01%}", "rate: 50Mbit, forward: {loss: 0.01%}")),
            "");
}

TEST_F(Verifier, WhatIsStatedAndGoesUnmeasuredIsNoPass) {
  EXPECT_EQ(overall_verdict(checks("rate: 50Mbit, reorder: 1%", "rate: 500kbit, reorder: 1%")),
            Verdict::inconclusive);
  for (const char* keys :
       {"delay: 5ms, slot: 1ms", "loss: 1% burst 4", "rate: 10Mbit, mtu: 9000", "rate: 1Mbit, duplicate: 1%"})
    EXPECT_EQ(overall_verdict(checks(keys, keys)), Verdict::inconclusive) << keys;
  const std::string slow = "rate: 100kbit, queue: 10, mtu: ";
  EXPECT_NE(overall_verdict(checks(slow + "1400", slow + "576")), Verdict::pass);
  EXPECT_EQ(overall_verdict(checks("rate: 50Mbit, mtu: 1400", "rate: 50Mbit, mtu: 1400")), Verdict::pass);
  verify_settings.tests = {Quantity::connectivity};
  EXPECT_EQ(overall_verdict(checks("rate: 50Mbit, reorder: 1%", "rate: 50Mbit, reorder: 1%")), Verdict::pass);
}

TEST_F(Verifier, FollowsJitterThatDrifts) {
  for (const std::string shape : {"uniform", "normal", "pareto", "paretonormal"}) {
    const std::string right = "rate: 100Mbit, delay: 20ms, distribution: " + shape + ", jitter: ";
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      EXPECT_EQ(overall_verdict(checks(right + "2ms", right + "2ms", seed)), Verdict::pass) << shape << seed;
      EXPECT_EQ(overall_verdict(checks(right + "2ms", right + "4ms", seed)), Verdict::fail) << shape << seed;
    }
  }
}

}  // namespace
}  // namespace linksmith::verify
