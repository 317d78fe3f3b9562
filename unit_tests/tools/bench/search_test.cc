// The tester's methods, against models of devices.
#include <gtest/gtest.h>

#include "support/refusal.h"
#include "tools/bench/model_device.h"

namespace linksmith::bench {
namespace {

using namespace std::chrono_literals;

nlohmann::json throughput_on(ModelDevice& device, Inputs inputs = {}) {
  inputs.emplace_back("tests", "throughput");
  return detail_on(device, inputs)["throughput"][0];
}

TEST(RateSearch, ClassifiesLoadsAsMlrsearchDoes) {
  const SearchGoal csit{0, 0.5, 1s, 21s};
  EXPECT_EQ(classify({.full_clean = 10}, csit), Bound::undecided);
  EXPECT_EQ(classify({.full_clean = 11}, csit), Bound::lower);
  EXPECT_EQ(classify({.full_clean = 11, .full_lossy = 10}, csit), Bound::lower);
  EXPECT_EQ(classify({.full_lossy = 10}, csit), Bound::undecided);
  EXPECT_EQ(classify({.full_clean = 10, .full_lossy = 11}, csit), Bound::upper);
  // Short trials can condemn a load, and never clear it.
  EXPECT_EQ(classify({.short_clean = 100}, csit), Bound::undecided);
  EXPECT_EQ(classify({.short_lossy = 11}, csit), Bound::upper);
  EXPECT_EQ(classify({.short_clean = 1, .short_lossy = 11}, csit), Bound::undecided);
  const SearchGoal rfc{0, 0, 60s, 60s};
  EXPECT_EQ(classify({.full_clean = 60}, rfc), Bound::lower);
  EXPECT_EQ(classify({.full_clean = 60, .short_lossy = 1}, rfc), Bound::upper);
}

TEST(RateSearch, FindsBothRatesOfASteadyDeviceInTime) {
  for (const double capacity : {1e3, 81'274.0, 1e6, 14.88e6, 45e6}) {
    for (const double buffer_share : {0.0, 0.004}) {
      ModelDevice device(capacity);
      device.buffer = capacity * buffer_share;
      const nlohmann::json found = detail_on(device)["throughput"][0];
      const double most = capacity + device.buffer;
      for (const char* const rate : {"zero_loss_pps", "partial_loss_pps"}) {
        EXPECT_LE(found[rate], most + 1) << found;
        EXPECT_GE(found[rate], 0.994 * most) << found;
      }
      EXPECT_EQ(found["zero_loss"]["confirmed"], true) << found;
      EXPECT_EQ(found["limited_by_tester"], false) << found;
      EXPECT_LE(device.spent, suite_duration(settings_from({})));
    }
  }
  EXPECT_LT(suite_duration(settings_from({})), 30s);
}

TEST(RateSearch, SeesThroughNoise) {
  int near = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    ModelDevice device(2e6, seed);
    device.wander = 0.004;
    device.stalls_a_second = 0.1;
    const nlohmann::json found = throughput_on(device);
    EXPECT_NEAR(found["partial_loss_pps"], 2e6, 2e4) << seed;
    EXPECT_LE(found["zero_loss_pps"], 2e6 + 1) << seed;
    EXPECT_LE(device.spent, 23s) << seed;
    near += found["zero_loss_pps"] >= 0.99 * 2e6 ? 1 : 0;
  }
  // One trial in ten stalls, so about 3% of loads fail two of three.
  EXPECT_GE(near, 180);
}

TEST(RateSearch, PausesOfTheTesterDoNotUndoAHigherLoadThatPassed) {
  const std::array goals{SearchGoal{}};
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    ModelDevice device(2e6, seed);
    double best = 0;
    const GoalResult found = search_rates(goals, {2.2e6, 8e6, 22s}, [&](double load, Duration duration) {
      TrialOutcome outcome = device.offer({load, duration});
      outcome.directions[0].finished = device.chance() > 0.4;
      if (duration == 1s && outcome.clean()) best = std::max(best, load);
      return outcome;
    })[0];
    EXPECT_EQ(found.lower_bound.value_or(0), best) << seed;
  }
}

TEST(RateSearch, LossFromTheTestersCatchingUpDoesNotLowerTheResultSilently) {
  for (const char* const time : {"22s", "200s"}) {
    int settled = 0;
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
      ModelDevice device(2e6, seed);
      device.buffer = 1000;
      device.testers_pauses = 0.6;
      const Evaluation evaluation = evaluation_on(device, {{"tests", "throughput"}, {"search_time", time}});
      const nlohmann::json found = nlohmann::json::parse(evaluation.detail)["throughput"][0];
      if (!evaluation.warnings.empty() || found["limited_by_tester"] == true) continue;
      ++settled;
      EXPECT_NEAR(found["zero_loss_pps"], 2e6, 2e4) << seed;
    }
    EXPECT_GE(settled, time == std::string_view("22s") ? 50 : 190) << time;
  }
}

TEST(Suite, LossThatTheTestersCatchingUpExplainsIsMarked) {
  ModelDevice device(1e6);
  device.testers_pauses = 1;
  const nlohmann::json explained = detail_on(device, {{"rate", "990kpps"}})["fixed"][0];
  EXPECT_EQ(explained["lost"], 10'000);
  EXPECT_EQ(explained["limited_by_tester"], true);
  EXPECT_EQ(detail_on(device, {{"rate", "1100kpps"}})["fixed"][0]["limited_by_tester"], false);
}

TEST(RateSearch, RefusedFramesCountOnceAgainstTheResult) {
  ModelDevice device(2e6);
  device.refuses = true;
  device.constant_loss = 0.002;
  const nlohmann::json found = throughput_on(device, {{"max_rate", "1Mpps"}});
  EXPECT_EQ(found["partial_loss_pps"], 998'000);
}

TEST(RateSearch, KeepsWithinTheRangeOfAWanderingDevice) {
  int unsettled = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    ModelDevice device(2e6, seed);
    device.wander = 0.2;
    const Evaluation evaluation = evaluation_on(device, {{"tests", "throughput"}});
    const nlohmann::json found = nlohmann::json::parse(evaluation.detail)["throughput"][0];
    unsettled += evaluation.warnings.empty() ? 0 : 1;
    for (const char* const rate : {"zero_loss_pps", "partial_loss_pps"}) {
      // It forwards 1.6 to 2 Mpps. A search whose time runs out goes a fifth below what failed, and says so.
      const bool settled = evaluation.warnings.empty();
      EXPECT_GE(found[rate], settled ? 0.79 * 2e6 : 0.8 * 1.6e6) << seed << found;
      EXPECT_LE(found[rate], 2e6) << seed << found;
    }
  }
  EXPECT_LE(unsettled, 30) << "at most 15% of the searches may warn";
}

TEST(RateSearch, ADeviceThatOftenStallsGetsARateUnlessTheUserLimitsTheTime) {
  int cut_short = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    ModelDevice device(14e6, seed);
    device.buffer = 256;
    device.stalls_a_second = 6;  // 70% of the trials above 128 kpps lose frames
    Inputs inputs{{"tests", "throughput"}, {"trial", "200ms"}};
    EXPECT_EQ(evaluation_on(device, inputs).failure, "") << seed;
    inputs.emplace_back("search_time", "6s");
    cut_short += evaluation_on(device, inputs).failure.find("ran out of time") != std::string::npos ? 1 : 0;
  }
  EXPECT_GT(cut_short, 0);
}

TEST(RateSearch, ADeviceThatAlwaysLosesHasNoThroughput) {
  ModelDevice device(1e6);
  device.constant_loss = 0.001;
  const Evaluation slight = evaluation_on(device);
  const nlohmann::json found = nlohmann::json::parse(slight.detail)["throughput"][0];
  EXPECT_EQ(found["zero_loss_pps"], 0);
  EXPECT_NEAR(found["partial_loss_pps"], 1e6, 6e3);
  EXPECT_TRUE(contains(slight.warnings.at(0), "no rate was found without loss"));
  device.constant_loss = 0.1;
  EXPECT_EQ(evaluation_on(device).warnings,
            std::vector<std::string>{"there is no throughput, so the latency test was left out"});
}

TEST(RateSearch, ATrialThatFellShortIsNeverCleanAndTheCeilingIsNamed) {
  ModelDevice device(10e6);
  device.testers_top = 3e6;
  const nlohmann::json detail = detail_on(device);
  EXPECT_EQ(detail["throughput"][0]["limited_by_tester"], true);
  EXPECT_NEAR(detail["throughput"][0]["zero_loss_pps"], 3e6, 2e4);
  EXPECT_EQ(detail["latency"][0]["limited_by_tester"], true);
  int fell_short = 0;
  for (const nlohmann::json& trial : detail["trials"]) {
    if (trial["asked_pps"].is_null() || trial["asked_pps"] <= 3e6) continue;
    ++fell_short;
    EXPECT_EQ(trial["lost"], 0);
    EXPECT_EQ(trial["clean"], false);
    EXPECT_NEAR(trial["offered_pps"], 3e6, 10);
  }
  EXPECT_GT(fell_short, 0);
}

TEST(RateSearch, LossesAtTheTestersPortAreNotTheDevices) {
  ModelDevice device(1e6);
  device.testers_share_of_loss = 1;
  EXPECT_EQ(throughput_on(device)["limited_by_tester"], true);
}

TEST(RateSearch, TheLineIsNoLimitOfTheTestersButAMaximumRateIs) {
  ModelDevice device(20e6);
  device.line = BitRate{1'000'000'000};
  const nlohmann::json at_line = throughput_on(device);
  EXPECT_NEAR(at_line["zero_loss_pps"], 1e9 / 8 / 84, 1);
  EXPECT_NEAR(at_line["zero_loss_bps"], 1e9, 1e3);
  EXPECT_EQ(at_line["zero_loss"]["at_line_rate"], true);
  EXPECT_EQ(at_line["limited_by_tester"], false);
  device.offers.clear();
  const nlohmann::json capped = throughput_on(device, {{"max_rate", "100Mbit"}, {"size", "1230"}});
  EXPECT_NEAR(capped["zero_loss_pps"], 10'000, 1);
  EXPECT_EQ(capped["limited_by_tester"], true);
  for (const TrialSpec& offer : device.offers) EXPECT_LE(offer.frames_a_second.value_or(HUGE_VAL), 10'000);
}

TEST(Suite, MeasuresLatencyAtSharesOfTheThroughput) {
  ModelDevice device(1e6);
  const nlohmann::json detail = detail_on(device, {{"latency_at", "75%, 25%"}});
  ASSERT_EQ(detail["latency"].size(), 2);
  const double throughput = detail["throughput"][0]["zero_loss_pps"];
  EXPECT_NEAR(detail["latency"][0]["offered_pps"], 0.25 * throughput, 1);
  EXPECT_NEAR(detail["latency"][1]["offered_pps"], 0.75 * throughput, 1);
  const nlohmann::json& latency = detail["latency"][0]["latency_ns"];
  EXPECT_EQ(latency["min"], 10'000);
  EXPECT_EQ(latency["mean"], 17'000);
  EXPECT_NEAR(latency["p50"], 11'000, 32);
  EXPECT_EQ(latency["variation"]["p99"], 20'000);
}

TEST(Suite, TheLossCurveFallsInTenthsUntilTwoTrialsAreClean) {
  ModelDevice device(650e3);
  const nlohmann::json curve = detail_on(device, {{"tests", "loss"}, {"line_rate", "1Mpps"}})["loss"];
  ASSERT_EQ(curve.size(), 6);
  for (std::size_t step = 0; step < curve.size(); ++step) {
    const double load = 1e6 - 1e5 * static_cast<double>(step);
    EXPECT_NEAR(curve[step]["offered_pps"], load, 1);
    EXPECT_NEAR(curve[step]["loss"], std::max(0.0, 1 - 650e3 / load), 1e-5);
  }
}

TEST(Suite, BurstsShowTheBuffer) {
  for (const double buffer : {50.0, 512.0, 4000.0}) {
    ModelDevice device(1e6);
    device.buffer = buffer;
    const nlohmann::json found =
        detail_on(device, {{"tests", "back-to-back"}, {"line_rate", "4Mpps"}})["back_to_back"][0];
    EXPECT_NEAR(found["burst_frames"], buffer * 4 / 3, 1 + buffer * 0.01);
    EXPECT_NEAR(found["buffer_frames"], buffer, 1 + buffer * 0.01);
    EXPECT_NEAR(found["buffer_s"], buffer / 4e6, (1 + buffer * 0.01) / 4e6);
    EXPECT_EQ(found["limited_by_tester"], false);
  }
  ModelDevice fast(1e6);
  EXPECT_TRUE(
      contains(evaluation_on(fast, {{"tests", "back-to-back"}, {"line_rate", "1Mpps"}}).warnings.at(0),
               "keeps up with the fastest bursts"));
}

TEST(Suite, RareLossesDoNotInflateTheBuffer) {
  ModelDevice device(1e6);
  device.buffer = 500;
  device.stalls_a_second = 3;
  const nlohmann::json detail = detail_on(device, {{"tests", "back-to-back"}});
  EXPECT_LT(detail["throughput"][0]["zero_loss_pps"], 0.9e6);
  EXPECT_NEAR(detail["back_to_back"][0]["buffer_frames"], 500, 5);
}

TEST(Suite, ATopRateIsTheDevicesOnlyIfThatGaveWay) {
  ModelDevice device(1e6);
  const nlohmann::json overloaded = detail_on(device, {{"tests", "fixed"}})["fixed"][0];
  EXPECT_NEAR(overloaded["forwarded_pps"], 1e6, 2);
  EXPECT_EQ(overloaded["limited_by_tester"], false);
  device.testers_top = 0.5e6;
  EXPECT_EQ(detail_on(device, {{"tests", "fixed"}})["fixed"][0]["limited_by_tester"], true);
  EXPECT_EQ(detail_on(device, {{"rate", "400kpps"}})["fixed"][0]["limited_by_tester"], false);
  EXPECT_EQ(detail_on(device, {{"rate", "600kpps"}})["fixed"][0]["limited_by_tester"], true);
}

TEST(Suite, AFullRingIsTheDevicesFaultAndAnOverflowAtTheTesterIsNot) {
  ModelDevice device(1e6);
  device.refuses = true;
  const nlohmann::json refused = detail_on(device, {{"rate", "2Mpps"}})["fixed"][0];
  EXPECT_EQ(refused["loss"], 0.5);
  EXPECT_EQ(refused["limited_by_tester"], false);
  EXPECT_EQ(throughput_on(device)["limited_by_tester"], false);
  device.refuses = false;
  device.testers_share_of_loss = 0.5;
  const nlohmann::json shared = detail_on(device, {{"tests", "fixed,loss"}});
  EXPECT_EQ(shared["fixed"][0]["limited_by_tester"], true);
  EXPECT_EQ(shared["loss"][0]["limited_by_tester"], true);
}

TEST(Suite, SaysWhenATrialIsTooShortForItsFlows) {
  ModelDevice device(1e6);
  EXPECT_TRUE(contains(evaluation_on(device, {{"rate", "1kpps"}, {"flows", "5000"}}).warnings.at(0),
                       "only 1000 of the 5000 flows"));
  EXPECT_TRUE(evaluation_on(device, {{"rate", "5kpps"}, {"flows", "5000"}}).warnings.empty());
}

TEST(Suite, TakesTheDurationsOfRfc2544WhenAsked) {
  ModelDevice device(1e6);
  device.buffer = 500;
  EXPECT_EQ(detail_on(device)["rfc2544_departures"], nullptr);
  EXPECT_EQ(detail_on(device, {{"rfc2544", "true"}})["rfc2544_departures"],
            nlohmann::json{"the line rate is not known"});
  device.offers.clear();
  device.line = BitRate{1'000'000'000};
  const nlohmann::json detail = detail_on(device, {{"rfc2544", "true"}});
  EXPECT_EQ(detail["rfc2544_departures"], nlohmann::json::array());
  EXPECT_EQ(detail["back_to_back"][0]["searches"].size(), 50);
  EXPECT_EQ(std::ranges::count(device.offers, Duration(120s), &TrialSpec::duration), 20);
  const auto confirms = [&](const TrialSpec& offer) {
    return offer.duration == 60s &&
           offer.frames_a_second == detail["throughput"][0]["zero_loss"]["lower_bound_pps"].get<double>();
  };
  EXPECT_TRUE(std::ranges::any_of(device.offers, confirms));
  for (const TrialSpec& offer : device.offers)
    EXPECT_EQ(std::pair(offer.drain, offer.settle), (std::pair<Duration, Duration>(2s, 5s)));
}

TEST(TesterSettings, RefuseWhatCannotBeMeant) {
  for (const auto& [inputs, cause] : std::vector<std::pair<Inputs, const char*>>{
           {{{"sise", "64"}}, "--sise: the tester has no input 'sise'; the nearest is 'size'"},
           {{{"size", "64"}, {"ipv6", "yes"}},
            "--size: with these headers and the tester's mark, a frame has at least 78"},
           {{{"flows", "2000000"}}, "from 1 to 1048576"},
           {{{"trial", "5"}}, "--trial: '5' has no unit"},
           {{{"tests", "thruput"}}, "throughput"},
           {{{"rfc2544", "true"}, {"trial", "1s"}}, "RFC 2544 sets the durations"},
           {{{"rate", "2Mpps"}, {"max_rate", "1Mpps"}}, "above the maximum rate"},
           {{{"rate", "2Mpps"}, {"tests", "loss"}}, "for the test 'fixed'"},
           {{{"gateways", "2001:db8::1"}, {"addresses", "10.0.0.2,10.0.1.2"}}, "the traffic is IPv4"},
           {{{"gateways", "198.18.0.2"}}, "the tester's own address"},
           {{{"pacing", "recorded"}}, "is for 'replay'"},
           {{{"vlan", "4095"}}, "from 0 to 4094"},
           {{{"port", "c"}}, "one port or two"}})
    EXPECT_TRUE(contains(refusal([&, &given = inputs] { settings_from(given); }), cause));
}

TEST(Suite, ASearchThatFindsNoRateIsAFailure) {
  ModelDevice lossy(1e6);
  lossy.constant_loss = 0.02;
  EXPECT_TRUE(contains(evaluation_on(lossy).failure, "the search"));
  ModelDevice sound(1e6);
  EXPECT_EQ(evaluation_on(sound).failure, "");
}

TEST(Suite, TheTestersOwnLossIsNotTheDevices) {
  ModelDevice device(1e6);
  device.constant_loss = 0.125;
  device.testers_share_of_loss = 0.75;
  const nlohmann::json fixed = detail_on(device, {{"rate", "64kpps"}})["fixed"][0];
  EXPECT_EQ(fixed["lost_at_tester"], 6000);
  EXPECT_EQ(fixed["lost"], 2000);
  EXPECT_EQ(fixed["loss"], 0.03125);
}

TEST(BurstSearch, TheBurstIsTheMeanOfTheSearches) {
  EXPECT_EQ((BurstResult{.bursts = {100, 100, 400}}.burst()), 200);
}

}  // namespace
}  // namespace linksmith::bench
