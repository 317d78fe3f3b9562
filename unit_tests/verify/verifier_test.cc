#include "verify/verifier.h"

#include "pattern/generators.h"
#include "pattern/pattern_file.h"
#include "support/refusal.h"
#include "support/topologies.h"
#include "verify/virtual_network.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

class Verifier : public testing::Test {
 protected:
  Verifier() {
    write_pattern("third.pat", pattern_at({.length = 10}, {{3, 3}}));
    write_pattern("tenth.pat", pattern_every({.end = PatternEnd::wrap, .length = 10}, 10));
    write_pattern("outage.pat", pattern_at({.length = 5000}, {{1, 300}, {400, 900}}));
  }

  std::vector<Check> checks(const std::string& expected, const std::string& actual, std::uint64_t seed = 1,
                            Duration stall = {}) {
    VirtualNetwork network(read_topology(scratch_.write("actual.yaml", one_link(actual))), seed, stall);
    std::vector<Check> all = verify(read_topology(scratch_.write("expected.yaml", one_link(expected))),
                                    network, {}, [](auto...) {});
    elapsed_ = network.elapsed();
    return all;
  }

  // Each check that did not pass, such as "fail a->b loss; ".
  static std::string findings(const std::vector<Check>& all) {
    std::string text;
    for (const Check& check : all) {
      if (check.verdict == Verdict::pass) continue;
      text += std::string(verdict_names.at(static_cast<std::size_t>(check.verdict))) + ' ' + check.path.from +
              "->" + check.path.to + ' ' +
              std::string(quantity_names.at(static_cast<std::size_t>(check.quantity))) + "; ";
    }
    return text;
  }

  void write_pattern(const std::string& name, const Pattern& pattern) {
    scratch_.write(name, encode_pattern(pattern));
  }
  Duration elapsed() const { return elapsed_; }

 private:
  Scratch scratch_;
  Duration elapsed_{};
};

TEST_F(Verifier, MeasuresWhatWasBuilt) {
  const std::string keys = "rate: 54Mbit, overhead: ethernet, delay: 20ms, loss: 1%";
  const std::vector<Check> all = checks(keys, keys);
  EXPECT_EQ(findings(all), "");
  EXPECT_EQ(all.at(0).measured, 1);
  EXPECT_NEAR(all.at(1).measured.value_or(0), 54e6, 10);
  EXPECT_NEAR(all.at(2).measured.value_or(0), 0.020, 2e-9);
  EXPECT_NEAR(all.at(3).measured.value_or(0), 0.01, 0.004);
}

TEST_F(Verifier, PassesRightNetworksOfEveryKind) {
  for (const char* keys :
       {"rate: 64kbit, delay: 60s", "rate: 10Gbit", "rate: 10Mbit, burst: 1MB, delay: 1ms",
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
  EXPECT_EQ(forward("aqm: codel"), "skipped a->b bandwidth; ");
  EXPECT_EQ(forward("loss: 1% burst 4"), "skipped a->b bandwidth; skipped a->b loss; ");
  EXPECT_EQ(forward("patterns: [{at: 1, count: tcp-data}]"), "skipped a->b pattern; ");
  const std::string three = "skipped a->b bandwidth; skipped a->b latency; skipped a->b loss; ";
  for (const char* effect : {"duplicate: 5%", "corrupt: 5%", "reorder: 5%", "slot: 5ms", "cell: 48",
                             "policer: 1Mbit", "flows: [{match: udp, delay: 1ms}]"})
    EXPECT_EQ(forward(effect), three) << effect;
  EXPECT_EQ(forward("state: down"), "skipped a->b connectivity; " + three);
  EXPECT_EQ(forward("patterns: [{effect: trigger, at: 9, set: {delay: 1ms}}]"),
            three + "skipped a->b pattern; ");
}

TEST_F(Verifier, OnTheSlowestLinksOnlyLossIsOutOfReach) {
  for (const char* keys :
       {"rate: 1kbit", "rate: 1kbit, delay: 60s", "rate: 2400bit, delay: 1ms", "rate: 4kbit, delay: 1ms"}) {
    EXPECT_EQ(findings(checks(keys, keys)), "skipped a->b loss; skipped b->a loss; ") << keys;
  }
}

TEST_F(Verifier, SeesASmallErrorInDelayThroughJitter) {
  const std::string right = "rate: 10Mbit, delay: 20ms, jitter: 5ms, loss: 5%";
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(findings(checks(right, right + ", forward: {delay: 20.5ms}", seed)), "fail a->b latency; ")
        << seed;
  }
}

TEST_F(Verifier, BlamesOnlyWhatIsWrong) {
  const std::string right = "rate: 10Mbit, delay: 20ms, loss: 1%";
  const std::vector<std::pair<const char*, const char*>> faults{{"rate: 9.9Mbit", "bandwidth"},
                                                                {"rate: 10.1Mbit", "bandwidth"},

                                                                {"rate: 1Mbit, queue: 3", "bandwidth"},
                                                                {"rate: 0", "bandwidth"},
                                                                {"mtu: 576", "bandwidth"},
                                                                {"delay: 20.03ms", "latency"},
                                                                {"delay: 19.97ms", "latency"},
                                                                {"delay: 2s", "latency"},
                                                                {"loss: 2%", "loss"},
                                                                {"loss: 0", "loss"},
                                                                {"loss: 50%", "loss"}};
  for (const auto& [fault, quantity] : faults) {
    EXPECT_EQ(findings(checks(right, right + ", reverse: {" + fault + "}")),
              std::string("fail b->a ") + quantity + "; ")
        << fault;
    EXPECT_LT(elapsed(), 200s) << fault;
  }
}

TEST_F(Verifier, ALinkAThousandTimesTooSlowIsFoundQuickly) {
  EXPECT_EQ(
      findings(checks("rate: 10Mbit, delay: 20ms", "rate: 10Mbit, delay: 20ms, reverse: {rate: 10kbit}")),
      "fail b->a bandwidth; skipped b->a loss; ");
  EXPECT_LT(elapsed(), 20s);
}

TEST_F(Verifier, ReportsTheRateThatALinkReallyHas) {
  EXPECT_NEAR(checks("rate: 10Mbit", "rate: 1Gbit").at(1).measured.value_or(0), 1e9, 1e4);
  const Check unexpected = checks("", "rate: 50Mbit").at(1);
  EXPECT_EQ(unexpected.verdict, Verdict::fail);
  EXPECT_NEAR(unexpected.measured.value_or(0), 50e6, 100);
}

TEST_F(Verifier, ADeadDirectionIsNotTestedFurther) {
  EXPECT_EQ(findings(checks("rate: 1Mbit", "rate: 1Mbit, forward: {loss: 100%}")),
            "fail a->b connectivity; skipped a->b bandwidth; skipped a->b latency; skipped a->b loss; ");
  EXPECT_EQ(overall_verdict(checks("loss: 100%", "loss: 100%")), Verdict::pass);
  EXPECT_EQ(overall_verdict(checks("loss: 100%", "")), Verdict::fail);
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
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(findings(checks("rate: 1Mbit", "rate: 1Mbit, forward: {loss: 0.1%}", seed)), "fail a->b loss; ")
        << seed;
  }
  EXPECT_TRUE(contains(checks("rate: 64kbit", "rate: 64kbit").at(3).reason, "could go unseen"));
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
  EXPECT_TRUE(contains(skipped("rate: 100kbit, loss: 0.01%", 3), "needs a --budget"));
  EXPECT_EQ(overall_verdict(std::vector{Check{Quantity::loss, {}}.with(Verdict::skipped)}),
            Verdict::inconclusive);
}

TEST_F(Verifier, AStallingMachineNeverFailsARightNetwork) {
  for (const char* keys : {"rate: 100Mbit, delay: 3ms, loss: 1%", "rate: 1Gbit, delay: 7ms, queue: 10",
                           "rate: 1Mbit, delay: 5ms", "delay: 2ms"}) {
    EXPECT_EQ(overall_verdict(checks(keys, keys, 1, 1ms)), Verdict::pass) << keys;
    for (const Duration stall : {3ms, 5ms, 7ms}) {
      const std::vector<Check> all = checks(keys, keys, 1, stall);
      EXPECT_NE(overall_verdict(all), Verdict::fail) << keys << ' ' << stall.count() << ' ' << findings(all);
    }
  }
}

TEST_F(Verifier, RandomLossAndJitterRaiseNoFalseAlarmAndADoubledLossIsCaught) {
  const std::string keys = "rate: 500kbit, delay: 9ms, jitter: 2ms, loss: 5%";
  int caught = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    EXPECT_EQ(findings(checks(keys, keys, seed)), "") << seed;
    caught += findings(checks(keys, keys + ", forward: {loss: 10%}", seed)) == "fail a->b loss; " ? 1 : 0;
  }
  EXPECT_GE(caught, 99);
}

}  // namespace
}  // namespace linksmith
