// `load`, `bench` and `selftest` on NICs with a cable of 1 us between them.
#include "core/machine.h"
#include "system/test_nics.h"

namespace linksmith {
namespace {

class NicTester : public OnTestNics {
 protected:
  Words cabled(const std::string& command, const std::string& quirks, const Words& more) {
    const std::string both = new_cable() + "," + quirks;
    return with_driver(
        Words{command, "--json", "--port", "net_wire0," + both, "--port", "net_wire1,end=1," + both} + more);
  }

  Json selftest(const std::string& quirks, int status) {
    const Outcome outcome =
        outcome_of(cabled("selftest", "wire=100," + quirks,
                          {"--sizes", "1518", "--trial", "50ms", "--out", files.path("out")}));
    EXPECT_EQ(outcome.status, status) << outcome.errors;
    EXPECT_EQ(outcome.output, content_of(files.path("out/results.json")));
    return Json::parse(outcome.output);
  }

  static Words names_of_checks(const Json& result, const std::string& verdict) {
    Words names;
    for (const Json& check : result.at("checks")) {
      if (check["verdict"] == verdict) names.push_back(check["name"]);
    }
    return names;
  }
};

class NicTesterQueues : public NicTester {
 protected:
  void SetUp() override {
    if (allowed_cpus().size() < 2) GTEST_SKIP() << "this needs two CPUs";
  }
};

TEST_F(NicTester, AtTheLineRateOfASlowNicNoBacklogAddsToTheLatency) {
  // A frame takes 123 us, and is stamped in software when its last bit has come. A full ring would add 250
  // ms.
  for (const std::string rate : {"100Mbit", "max"}) {
    const Json result = Json::parse(
        output_of(cabled("load", "wire=100,ppm=-100",
                         {"--size", "1518", "--rate", rate, "--duration", "1s", "--drain", "50ms"})));
    EXPECT_EQ(result["received"]["lost"], 0);
    EXPECT_LT(result["latency_ns"]["p50"], 140'000) << rate;
    EXPECT_GT(result["latency_ns"]["p50"], 120'000);
    EXPECT_LT(result["sent"]["wire_bps"], 100e6 * (1 - 150e-6));
    EXPECT_GT(result["sent"]["wire_bps"], 50e6);
  }
}

TEST_F(NicTester, AWireThatIsFarSlowerThanItClaimsIsSeenInTheRing) {
  const Json result =
      Json::parse(output_of(cabled("load", "wire=100,ppm=-500000,as=mlx5_pci",
                                   {"--size", "512", "--duration", "1s", "--drain", "200ms"})));
  // A frame takes 85 us, and the ring has room for 2048.
  EXPECT_LT(result["latency_ns"]["p50"], 300 * 85'000);
  EXPECT_EQ(result["received"]["lost"], 0);
}

TEST_F(NicTester, ADriverWhoseRingAlwaysLooksFullDoesNotHoldTheSenderUp) {
  const Json result = Json::parse(
      output_of(cabled("load", "as=net_i40e,blind=1",
                       {"--size", "1518", "--rate", "20kpps", "--count", "5000", "--drain", "50ms"})));
  EXPECT_EQ(result["received"]["unique"], 5000);
  EXPECT_LT(result["latency_ns"]["p50"], 20'000);
}

TEST_F(NicTester, WithTheNicsTimeTheLatencyIsTheCables) {
  const std::string quirks = "stamps=1,waits=1,ppm=60,pause=100";
  const Json load = Json::parse(
      output_of(cabled("load", quirks, {"--rate", "20kpps", "--duration", "500ms", "--drain", "50ms"})));
  EXPECT_EQ(load["port_abilities"][0]["tx_time"], "nic");
  EXPECT_EQ(load["port_abilities"][1]["rx_time"], "nic");
  EXPECT_NEAR(load["latency_ns"]["p50"].get<double>(), 1000, 200);
  const Json bench = Json::parse(output_of(cabled(
      "bench", quirks, {"--sizes", "64", "--tests", "fixed", "--rate", "20kpps", "--trial", "200ms"})));
  EXPECT_NEAR(bench["fixed"][0]["latency_ns"]["p50"].get<double>(), 1000, 200);
  EXPECT_NE(bench["notes"].dump().find("arrivals timed by the NIC, departures by the NIC"), std::string::npos)
      << bench["notes"];
}

TEST_F(NicTester, TheTestersOwnLossesAreNotBlamedOnTheDevice) {
  const Json result =
      Json::parse(output_of(cabled("load", "lose=100,as=mlx5_pci,losses=rx_phy_discard_packets",
                                   {"--rate", "20kpps", "--count", "1000", "--drain", "50ms"})));
  EXPECT_EQ(result["received"]["rx_missed"], 10);
  EXPECT_EQ(result["received"]["lost"], 0);
  EXPECT_EQ(result["valid"], false);
}

TEST_F(NicTesterQueues, ALoadIsSpreadAndCountedExactly) {
  const Json result = Json::parse(output_of(cabled(
      "load", "lose=50,losses=none",
      {"--queues", "2", "--rate", "20kpps", "--count", "10001", "--size", "imix", "--drain", "200ms"})));
  EXPECT_EQ(result["port_abilities"][1]["queues"], 2);
  EXPECT_EQ(result["sent"]["frames"], 10001);
  EXPECT_EQ(result["received"]["lost"], 200);
  for (const char* const count : {"duplicated", "reordered", "foreign"})
    EXPECT_EQ(result["received"][count], 0) << count;
}

TEST_F(NicTesterQueues, ATrialIsSpreadAndCountedExactly) {
  for (const std::string pacing : {"constant", "poisson"}) {
    const Json result =
        Json::parse(output_of(cabled("bench", "wire=1000",
                                     {"--queues", "2", "--flows", "50", "--both", "--sizes", "64", "--tests",
                                      "fixed", "--rate", "10001pps", "--pacing", pacing})));
    for (const Json& way : result.at("fixed")) {
      EXPECT_NEAR(way.at("offered_pps").get<double>(), 10001, 400) << way;
      EXPECT_EQ(way.at("loss"), 0) << way;
    }
    EXPECT_NE(result["notes"].dump().find("2 queues"), std::string::npos);
  }
}

TEST_F(NicTester, TheSelftestPassesANicThatNeedsEveryPrecaution) {
  const Json result = selftest("tags=1,as=net_ixgbe,late_mtu=1,stamps=1,waits=1", 0);
  EXPECT_EQ(names_of_checks(result, "pass").size(), 9U) << result["checks"];
  EXPECT_EQ(result["ports"][0]["driver"], "net_ixgbe");
  EXPECT_NEAR(result["sizes"][0]["latency_ns"]["p50"].get<double>(), 1000, 200);
  EXPECT_GT(result["sizes"][0]["zero_loss_bps"], 0);
  EXPECT_LE(result["sizes"][0]["zero_loss_bps"], 100.001e6);
}

TEST_F(NicTester, TheSelftestFindsFaultsThatNoKnownDriverHas) {
  const Json result = selftest("tags=1,losses=none", 1);
  EXPECT_EQ(names_of_checks(result, "fail"),
            (Words{"two VLAN tags", "the counters of net_wire0", "the counters of net_wire1"}));
}

TEST_F(NicTester, TheSelftestReportsAPortThatCannotStart) {
  const Json result = selftest("speed=40Gbit", 3);
  EXPECT_NE(result["checks"].dump().find("cannot run at 40Gbit"), std::string::npos) << result["checks"];
}

TEST_F(NicTester, ASelftestThatIsStoppedKeepsWhatItFound) {
  Running running(cabled("selftest", "wire=100", {"--out", files.path("out")}));
  ASSERT_TRUE(running.wait_for("trying rates and latencies"));
  EXPECT_EQ(running.interrupt().status, 3);
  const Json result = Json::parse(content_of(files.path("out/results.json")));
  EXPECT_EQ(names_of_checks(result, "pass").size(), 9U) << result["checks"];
  EXPECT_EQ(names_of_checks(result, "fail"), Words{"rates and latencies"});
}

TEST_F(NicTesterQueues, TheSelftestRunsALinkBetweenFourPorts) {
  const std::string first = "wire=100," + new_cable();
  const std::string second = "wire=100," + new_cable();
  const Outcome outcome = outcome_of(
      with_driver({"selftest", "--port", "net_wire0," + first, "--port", "net_wire1,end=1," + first, "--port",
                   "net_wire2," + second, "--port", "net_wire3,end=1," + second, "--sizes", "1518", "--trial",
                   "50ms", "--out", files.path("out")}));
  EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  const Json result = Json::parse(content_of(files.path("out/results.json")));
  EXPECT_EQ(names_of_checks(result, "pass").size(), 9U) << outcome.output;
  // The frame crosses two wires.
  EXPECT_GT(result["sizes"][0]["latency_ns"]["min"], 2 * 123'000);
  EXPECT_GT(result["steps"].back()["output"]["directions"][0]["sent"], 100);
}

TEST_F(NicTesterQueues, TheSelftestDoesNotBlameTheEndsForWhatTheLinksPortLoses) {
  const std::string first = "wire=100," + new_cable();
  const std::string second = "wire=100," + new_cable();
  const Outcome outcome = outcome_of(
      with_driver({"selftest", "--port", "net_wire0," + first, "--port", "net_wire1,end=1,lose=1000," + first,
                   "--port", "net_wire2," + second, "--port", "net_wire3,end=1," + second, "--sizes", "1518",
                   "--trial", "50ms", "--json", "--out", files.path("out")}));
  const Json result = Json::parse(outcome.output);
  EXPECT_EQ(names_of_checks(result, "not measured"), Words{"the counters of net_wire3"});
  EXPECT_NE(result["checks"].dump().find("30 as rx_missed on the way from net_wire1"), std::string::npos)
      << result["checks"];
  EXPECT_EQ(result["ports"].size(), 4U);
}

}  // namespace
}  // namespace linksmith
