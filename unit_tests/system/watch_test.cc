// `run --verify` and `run --probe`.
#include "support/topologies.h"
#include "system/checks.h"
#include "system/hosts.h"

namespace linksmith {
namespace {

using WatchedRun = Isolated;

// What 30 pings meet, and the run's accounts of them.
std::pair<std::vector<double>, Json> pings_with(const Words& options) {
  TestLab lab(one_link("rate: 20Mbit, delay: 1ms, queue: 30, forward: {loss: 20%, patterns: [{at: '2,5'}]}"),
              Words{"--seed", "3"} + options);
  const std::string output =
      outcome_of(lab.in("a", {"ping", "-n", "-i", "0.01", "-c", "30", "-W", "2", "b"})).output;
  return {figures_after("icmp_seq=", output), lab.stop()};
}

TEST_F(WatchedRun, ProbesLeaveTheUsersPositionsDrawsAndAccountsAlone) {
  const auto [answered, result] = pings_with({});
  ASSERT_GT(answered.size(), 15U);
  ASSERT_LT(answered.size(), 28U);
  for (const Words& options : {Words{"--verify"}, Words{"--probe", "--probe-interval", "6ms"}}) {
    const auto [own_answered, own_result] = pings_with(options);
    EXPECT_EQ(own_answered, answered) << options[0];
    const Json forward = direction_in(own_result, "a", "b");
    for (const char* const key : {"received", "sent", "dropped"})
      EXPECT_EQ(forward[key], direction_in(result, "a", "b")[key]) << options[0];
    EXPECT_TRUE(options[0] == "--verify" ? own_result["verification"]["verdict"] == "pass"
                                         : forward["probes"]["arrived"] > 10)
        << own_result;
  }
}

TEST_F(WatchedRun, ALansNewSwitchStillLearnsBeforeTheFirstPacket) {
  TestLab lab("lans: {lan: {members: [a, b, c]}}", {"--verify", "--tests", "connectivity"});
  lab.ping("a", {"b"}, "time=", 1);
  // Only an ARP request. Had b been known to a but not to the switch, the ping would have been flooded.
  const Json result = lab.stop();
  EXPECT_EQ(direction_in(result, "lan", "c")["sent_bytes"], 42);
}

TEST_F(WatchedRun, ANetworkThatFailsIsNotHandedOver) {
  const Scratch files;
  const std::string net = files.write(
      "net.yaml",
      one_link("rate: 20Mbit") +
          R"(nodes: {a: {start: [sh, -c, "tc qdisc add dev eth0 root tbf rate 10mbit burst 4kb limit 90000; echo done"], ready: {output: done}}})");
  const Words run{"run", net, "--verify", "--tests", "bandwidth", "--junit", files.path("junit.xml")};
  const Outcome outcome = outcome_of(linksmith(run + Words{"--json", "--duration", "100s"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(checks_that("fail", Json::parse(outcome.output)), Names{"wan a->b bandwidth"});
  EXPECT_TRUE(contains(outcome.errors, "not handed over"));
  EXPECT_EQ(outcome_of(linksmith(run + Words{"--", "touch", files.path("ran")})).status, 125);
  EXPECT_FALSE(std::filesystem::exists(files.path("ran")));
  EXPECT_EQ(output_of({"xmllint", "--xpath", "string(//testcase[failure]/@name)", files.path("junit.xml")}),
            "wan a->b\n");
}

TEST_F(WatchedRun, TopAndTheMetricsFollowTheProbes) {
  output_of({"ip", "link", "set", "lo", "up"});
  TestLab lab("links: {wan: {between: [a, b], delay: 20ms}}\nlans: {lan: {members: [b, c], delay: 2ms}}",
              {"--probe", "--probe-interval", "5ms", "--metrics", "9478"});
  const auto shows = [&](const std::string& from, const std::string& to, double delay, double loss) {
    return eventually([&] {
      const Json probes = direction_in(lab.stats(), from, to)["probes"];
      return probes["latency_s"].is_number() &&
             std::abs(probes["latency_s"].get<double>() - delay) < 200e-6 && probes["loss"].is_number() &&
             std::abs(probes["loss"].get<double>() - loss) < 0.1 && probes["loss_ok"] == true &&
             probes["latency_ok"] == true;
    });
  };
  EXPECT_TRUE(shows("a", "b", 0.020, 0));
  EXPECT_TRUE(shows("b", "lan", 0.001, 0));
  output_of(lab.ctl({"set", "wan", "--delay", "40ms", "--loss", "50%"}));
  EXPECT_TRUE(shows("a", "b", 0.040, 0.5));
  EXPECT_TRUE(contains(output_of(linksmith({"top"})), "probe delay"));
  EXPECT_TRUE(contains(output_of({"curl", "-sf", "--noproxy", "*", "http://127.0.0.1:9478/metrics"}),
                       R"(linksmith_probe_expected_latency_seconds{link="wan",from="a",to="b"} 0.04)"));
  // No probe comes out at a node.
  EXPECT_EQ(
      lab.shell("b",
                "cat /sys/class/net/eth0/statistics/rx_packets /sys/class/net/eth1/statistics/rx_packets"),
      "0\n0\n");
  EXPECT_EQ(direction_in(lab.stop(), "a", "b")["received"], 0);
}

}  // namespace
}  // namespace linksmith
