// The checks of jitter, queues and patterns, and of links that something else shapes.
#include <fmt/format.h>

#include "support/random_links.h"
#include "support/refusal.h"
#include "tools/verify/unmodelled_effects.h"
#include "tools/verify/virtual_network.h"

namespace linksmith::verify {
namespace {

using namespace std::chrono_literals;

class VerifiedEffects : public VirtualVerifier {
 protected:
  // Only the forward direction has the keys.
  std::vector<Check> forward(const std::string& expected, const std::string& actual, std::uint64_t seed = 1) {
    std::vector<Check> all = checks("forward: {" + expected + "}, reverse: {state: down}",
                                    "forward: {" + actual + "}, reverse: {state: down}", seed);
    std::erase_if(all, [](const Check& check) { return check.path.from != "a"; });
    return all;
  }
};

TEST_F(VerifiedEffects, JitterOfEveryShapeIsMeasured) {
  verify_settings.tests = {Quantity::latency, Quantity::jitter};
  for (const std::string shape : {"", "jitter_reorders: true", "distribution: normal", "distribution: pareto",
                                  "jitter_correlation: 50%"}) {
    const auto keys = [&](const std::string& jitter) {
      return fmt::format("delay: 20ms, jitter: {}, {}", jitter, shape);
    };
    const std::vector<Check> right = forward(keys("2ms"), keys("2ms"));
    EXPECT_EQ(findings(right), "") << shape;
    EXPECT_NEAR(check_of(Quantity::jitter, right).measured.value_or(0), 2e-3, 0.4e-3) << shape;
    for (const char* const wrong : {"0", "1ms", "4ms"})
      EXPECT_EQ(check_of(Quantity::jitter, forward(keys("2ms"), keys(wrong))).verdict, Verdict::fail)
          << shape << wrong;
  }
}

TEST_F(VerifiedEffects, AQueueIsMeasuredInItsOwnUnit) {
  verify_settings.tests = {Quantity::queue};
  const auto measured = [&](const std::string& keys) {
    const Check check = forward(keys, keys).at(0);
    EXPECT_EQ(check.verdict, Verdict::pass) << keys << ": " << check.reason;
    return check.measured.value_or(-1);
  };
  EXPECT_EQ(measured("rate: 10Mbit, queue: 50"), 50);
  EXPECT_EQ(measured("rate: 10Mbit, queue: 0"), 0);
  EXPECT_EQ(measured("rate: 10Mbit, queue: 50, burst: 30kB, loss: 10%"), 50);
  EXPECT_EQ(measured("rate: 1Gbit, delay: 30ms, queue: 4000"), 4000);
  // 100 ms of 8 Mbit/s, to within one probe of 250 bytes.
  EXPECT_NEAR(measured("rate: 8Mbit, queue: 100ms"), 100'000, 250);
  EXPECT_EQ(findings(forward("rate: 10Mbit, queue: 10", "rate: 10Mbit, queue: 11")), "fail a->b queue; ");
}

TEST_F(VerifiedEffects, RedIsToldFromDropTail) {
  for (const std::string red : {"red", "gentle-red", "red min 5000B max 15000B weight 0.01"}) {
    const std::string tail = red.ends_with("0.01") ? "rate: 20Mbit, queue: 60kB" : "rate: 20Mbit, queue: 50";
    const std::string early = fmt::format("{}, aqm: {}", tail, red);
    EXPECT_EQ(findings(only(Verdict::fail, forward(early, early))), "") << red;
    EXPECT_EQ(forward(early, early).at(6).verdict, Verdict::pass) << red;
    const std::vector<Check> missing = only(Verdict::fail, forward(early, tail));
    ASSERT_EQ(findings(missing), "fail a->b queue; ") << red;
    EXPECT_EQ(missing[0].aspect, Aspect::early_drop);
    const std::vector<Check> unasked = only(Verdict::fail, forward(tail, early));
    ASSERT_EQ(findings(unasked), "fail a->b queue; ") << red;
  }
  EXPECT_EQ(findings(forward("rate: 20Mbit, queue: 50, aqm: red", "rate: 20Mbit, queue: 50, aqm: red")), "");
  EXPECT_EQ(findings(forward("rate: 20Mbit, aqm: red", "rate: 20Mbit, aqm: red")), "skipped a->b queue; ");
  EXPECT_TRUE(contains(forward("rate: 20Mbit, queue: 50", "rate: 20Mbit, queue: 50, aqm: red").at(5).reason,
                       "drops early"));
}

TEST_F(VerifiedEffects, EachKindOfPatternMustHitExactlyItsPositions) {
  const auto with = [](const std::string& pattern) {
    return "rate: 10Mbit, delay: 5ms, patterns: [{length: 50, " + pattern + "}]";
  };
  const std::vector<std::array<const char*, 3>> cases{
      {"at: '3,7'", "at: '3,8'", "position 7 arrived"},
      {"at: '3,7'", "at: '3,7,40'", "position 40 was lost"},
      {"effect: duplicate, at: '3,7'", "effect: duplicate, at: 3", "position 7 was not duplicated"},
      {"effect: duplicate, at: 7", "effect: duplicate, at: '3,7'", "position 3 was duplicated"},
      {"effect: reorder, values: 5=2", "effect: reorder, values: 5=3",
       "position 5 came after 3 later ones, not 2"},
      {"effect: reorder, values: '5=2,6=2,30=1'", "effect: reorder, values: '5=2,6=2'",
       "position 30 came after 0"},
      {"effect: bit-error, values: '5=4000,9=3'", "effect: bit-error, values: 5=4000",
       "position 9 arrived intact"},
      {"effect: delay, values: '10=30ms,20=1ms'", "effect: delay, values: '10=30ms,21=1ms'",
       "position 20 took 30"},
      {"effect: delay, values: '10=30ms,20=1ms'", "effect: delay, values: '11=30ms,20=1ms'",
       "position 10 took 5"}};
  for (const auto& [right, wrong, reason] : cases) {
    // Once it has stopped, the other checks can be made too.
    EXPECT_EQ(findings(forward(with(right), with(right))), "") << right;
    const Check check = check_of(Quantity::pattern, forward(with(right), with(wrong)));
    EXPECT_EQ(check.verdict, Verdict::fail) << wrong;
    EXPECT_TRUE(contains(check.reason, reason));
  }
}

TEST_F(VerifiedEffects, AStallingMachineDoesNotSpoilAPattern) {
  verify_settings.tests = {Quantity::pattern};
  machine.stall = 2ms;
  const std::string keys =
      "rate: 10Mbit, loss: 5%, patterns: [{effect: delay, length: 90, values: '10=3ms,20=1ms'}, {length: 9, "
      "at: 4, end: wrap}]";
  EXPECT_NE(forward(keys, keys).at(0).verdict, Verdict::fail);
}

class ForeignLink : public VerifiedEffects {
 protected:
  ForeignLink() {
    machine.foreign = true;
    verify_settings = VerifySettings::for_hosts();
  }
};

TEST_F(ForeignLink, ABucketThatTheFileDoesNotMentionChangesNoFigure) {
  for (const char* const burst : {"1600B", "32kB"}) {
    const std::vector<Check> all =
        forward("rate: 1Mbit, delay: 2ms, queue: 20kB",
                std::string("rate: 1Mbit, delay: 2ms, queue: 20kB, burst: ") + burst);
    EXPECT_EQ(findings(only(Verdict::fail, all)) + findings(only(Verdict::inconclusive, all)), "") << burst;
    EXPECT_NEAR(all.at(1).measured.value_or(0), 1e6, 100) << burst;
    EXPECT_NEAR(all.at(2).measured.value_or(0), 2e-3, 1e-8) << burst;
  }
}

TEST_F(ForeignLink, BandwidthIsCorrectedForLossOnEitherSideOfTheQueue) {
  verify_settings.tests = {Quantity::bandwidth};
  for (const std::string rate :
       {"rate: 500kbit", "rate: 20Mbit", "rate: 500Mbit", "rate: 20Mbit, delay: 5ms, jitter: 1ms"}) {
    for (const bool behind : {false, true}) {
      machine.loss_behind = behind ? 0.05 : 0;
      const std::string loss = behind ? "" : ", loss: 5%";
      EXPECT_EQ(findings(forward(rate + ", loss: 5%", rate + loss)), "") << rate << behind;
    }
  }
  machine.loss_behind = 0.02;
  const Check slow = forward("rate: 20Mbit, loss: 2%", "rate: 19.6Mbit").at(0);
  EXPECT_EQ(slow.verdict, Verdict::fail);
  EXPECT_NEAR(slow.measured.value_or(0), 19.6e6, 1e3);
  EXPECT_EQ(findings(forward("rate: 20Mbit", "rate: 20Mbit")), "");
}

TEST_F(ForeignLink, ClocksThatAreKnownOnlyRoughlyGiveRoundTrips) {
  verify_settings.tests = {Quantity::latency};
  machine.clock_offset = 3ms;
  const std::string right = "forward: {delay: 10ms}, reverse: {delay: 30ms}";
  const Check check = checks(right, right).at(0);
  EXPECT_EQ(check.verdict, Verdict::pass);
  EXPECT_EQ(check.aspect, Aspect::round_trip);
  EXPECT_NEAR(check.measured.value_or(0), 0.040, 1e-8);
  EXPECT_TRUE(contains(check.reason, "round trip"));
  const std::string both = "fail a->b latency; fail b->a latency; ";
  EXPECT_EQ(findings(checks(right, "forward: {delay: 11ms}, reverse: {delay: 30ms}")), both);
  // The round trip is right, but even these clocks show that the ways are not.
  EXPECT_EQ(findings(checks(right, "forward: {delay: 30ms}, reverse: {delay: 10ms}")), both);
}

TEST_F(ForeignLink, StallsThatTheTesterCannotSeeFailNoRightLink) {
  for (const char* keys : {"rate: 100Mbit, delay: 3ms, loss: 1%, queue: 100",
                           "rate: 1Mbit, delay: 5ms, queue: 10", "delay: 20ms, jitter: 1ms"}) {
    for (const Duration stall : {1ms, 3ms, 7ms}) {
      machine.stall = stall;
      EXPECT_EQ(findings(only(Verdict::fail, forward(keys, keys))), "") << keys << ' ' << stall.count();
    }
  }
}

// Or it would fail right links, or pass wrong ones.
TEST(UnmodelledEffects, EveryEffectIsOneThatVerifyModelsOrKnowsThatItCannot) {
  const std::set<std::string> modelled{"rate",
                                       "burst",
                                       "overhead",
                                       "queue",
                                       "delay",
                                       "jitter",
                                       "distribution",
                                       "jitter_correlation",
                                       "jitter_reorders",
                                       "jitter_waits",
                                       "ecn",
                                       "reorder_timeout",
                                       "mtu",
                                       "exempt",
                                       "state",
                                       "priority",
                                       "weight",
                                       "rewrite",
                                       "mss",
                                       "too_big",
                                       "aqm: step 5 packets",
                                       "loss: 5%",
                                       "aqm: red weight 0.1",
                                       "aqm: gentle-red min 2 weight 0.2"};
  for (const effects::Descriptor& effect : effects::all()) {
    EXPECT_TRUE(effect.name == "trace" || !samples_of(effect).empty()) << effect.name;
    for (const std::string& value : samples_of(effect)) {
      const std::string key = std::string(effect.name) + ": " + value;
      const bool is_blind =
          UnmodelledEffects::of(topology_of(one_link(key))).at(0).reason(Quantity::queue, 0).has_value();
      EXPECT_NE(is_blind, modelled.contains(key) || modelled.contains(std::string(effect.name))) << key;
    }
  }
}

}  // namespace
}  // namespace linksmith::verify
