// One link that is spread over two workers. `./dev races` runs these under ThreadSanitizer too.
#include <map>

#include "core/machine.h"
#include "system/test_nics.h"

namespace linksmith {
namespace {

class Queues : public OnTestNics {
 protected:
  void SetUp() override {
    if (allowed_cpus().size() < 2) GTEST_SKIP() << "two workers that spin need two CPUs";
  }

  static void expect_in_order(const std::vector<Departure>& frames, std::int64_t least_delay) {
    std::map<std::uint32_t, std::uint32_t> latest;
    for (const Departure& frame : frames) {
      ASSERT_LT(std::exchange(latest[frame.flow], frame.number), frame.number);
      ASSERT_GE(frame.left - frame.arrived, least_delay) << frame.number;
    }
  }
};

TEST_F(Queues, TheRateHoldsHoweverTheConnectionsFall) {
  // 16 Mbit/s are offered for 2 s. At 10 Mbit/s, a frame of 1000 bytes takes 800 us.
  for (const auto& [flows, queues] : {std::pair{"1", "2"}, {"5", "2"}, {"64", "4"}}) {
    const Json result = result_in(
        forward(std::string("frames=4000,gap=500000,length=1000,stamps=1,flows=") + flows, "",
                {"--queues", queues, "--rate", "10Mbit", "--delay", "2ms", "--queue", "200"}, "2500ms"));
    EXPECT_EQ(result["directions"][0]["workers"].size(), 2U);
    EXPECT_EQ(std::to_string(result["ports"][0]["queues"].get<int>()), queues);
    EXPECT_EQ(result["directions"][0]["received"], 4000);
    const int fewest =
        std::min(result["workers"][0]["received"].get<int>(), result["workers"][1]["received"].get<int>());
    EXPECT_EQ(fewest == 0, flows == std::string("1")) << flows;
    const std::vector<Departure> frames = departures();
    expect_in_order(frames, 2'800'000);
    // The link is busy for all of the 2 s, and the queue is full at the end.
    EXPECT_NEAR(static_cast<double>(frames.size()), 2500 + 200, 27) << flows;
    // A pause of the machine only makes frames later, so the earliest of each end show the rate.
    const auto earliest_of = [&](std::size_t first) {
      std::int64_t earliest = INT64_MAX;
      for (std::size_t i = first; i < first + 300; ++i)
        earliest = std::min(earliest, frames.at(i).left - static_cast<std::int64_t>(i) * 800'000);
      return static_cast<double>(earliest);
    };
    EXPECT_NEAR(earliest_of(2300) - earliest_of(300), 0, 0.001 * 2000 * 800'000) << flows;
  }
}

TEST_F(Queues, AnExactPatternLosesItsCountAndJitterKeepsEachConnectionsOrder) {
  const std::string log = files.path("packets.log");
  const Json result = result_in(forward("frames=20000,gap=50000,flows=16", "",
                                        {"--queues", "2", "--pattern", "{exact: 0.2%, length: 20000}",
                                         "--delay", "3ms", "--jitter", "1ms", "--packet-log", log, "--probe"},
                                        "1500ms"));
  const Json& link = result["directions"][0];
  EXPECT_EQ(link["dropped"]["pattern"], 40);
  EXPECT_EQ(link["sent"], 19960);
  EXPECT_EQ(link["patterns"][0]["reached"], 20000);
  EXPECT_EQ(std::ranges::count(content_of(log), '\n'), 40);
  expect_in_order(departures(), 2'000'000);
}

TEST_F(Queues, AWireThatOnlyBothTogetherOverfillShowsAsLateness) {
  // 120 Mbit/s for 300 ms, into 100 Mbit/s: the last frame waits for 60 ms.
  const Json result =
      result_in(forward("frames=4400,gap=68267,length=1000,flows=64", "wire=100", {"--queues", "2"}));
  EXPECT_GT(result["directions"][0]["lateness_ns"]["p50"], 25'000'000);
}

TEST_F(Queues, TheLinksOfATrunkAreSpreadTogether) {
  const std::string net = files.write("net.yaml", R"(
links:
  tagged: {between: [a, b], ports: {a: "net_wire0,frames=2000,gap=100000,flows=16", b: net_wire1}, vlan: 5, queues: 2}
  plain: {between: [c, d], ports: {c: "net_wire0,frames=2000,gap=100000,flows=16", d: net_wire1}, patterns: [{every: 100}]}
)");
  const Json result = result_in(outcome_of(with_driver({"run", net, "--json", "--duration", "1s"})));
  EXPECT_EQ(result["directions"][2]["dropped"]["pattern"], 20);
  EXPECT_EQ(result["directions"][2]["sent"], 1980);
  for (const Json& worker : result["workers"]) EXPECT_GT(worker["received"], 0);
  EXPECT_EQ(result["workers"].size(), 2U);
}

TEST_F(Queues, WithTheNicsTimeAPauseOfEitherWorkerMovesNoDeparture) {
  // A frame takes 4.8 us at this rate, so the link is idle for each one only if they join it in order.
  forward("frames=30000,gap=20000,flows=64,stamps=1,ppm=80,pause=100", "waits=1,ppm=-50",
          {"--queues", "2", "--rate", "100Mbit", "--delay", "1ms"});
  const std::vector<std::int64_t> errors = errors_from(1'004'800);
  ASSERT_GT(errors.size(), 3000U);
  EXPECT_GT(errors.front(), -500);
  EXPECT_LT(errors.at(errors.size() * 99 / 100), 1000);  // the pauses take a fifteenth of the time
}

TEST_F(Queues, APauseThatKeepsFramesFromTheSharedQueueShowsAsLateness) {
  // Each worker is paused for a fifteenth of the time, and for longer than the other may wait.
  const Json result = result_in(forward("frames=30000,gap=20000,flows=64,stamps=1,pause=200", "waits=1",
                                        {"--queues", "2", "--rate", "1Gbit", "--delay", "220us"}));
  std::vector<std::int64_t> errors;
  for (const Departure& frame : departures()) errors.push_back(frame.left - frame.arrived - 220'000);
  std::ranges::sort(errors);
  const auto on_the_wire = static_cast<double>(errors.at(errors.size() * 99 / 100));
  EXPECT_GT(result["directions"][0]["lateness_ns"]["p99"].get<double>(), 0.8 * on_the_wire - 5000)
      << on_the_wire;
  RecordProperty("wire_p99_ns", static_cast<int>(on_the_wire));
}

TEST_F(Queues, DropsThatALongPauseOfOneWorkerCausesMakeTheRunInvalid) {
  const Json result =
      result_in(forward("frames=10000,gap=50000,flows=16,stamps=1,pause=1000", "waits=1",
                        {"--queues", "2", "--policer", "12Mbit burst 200B", "--max-lateness", "500us"}));
  EXPECT_TRUE(warns(result, "bunched packets")) << result["warnings"];
}

TEST_F(Queues, ATriggerOnOneWorkerChangesTheLinkOnAll) {
  const Json result = result_in(
      forward("frames=4000,gap=100000,flows=16", "",
              {"--queues", "2", "--pattern", "{effect: trigger, at: 2000, actions: {1: {state: down}}}"}));
  const Json& link = result["directions"][0];
  // Each worker may have a burst in hand, with earlier or later positions.
  EXPECT_NEAR(link["dropped"]["down"].get<double>(), 2001, 64);
  EXPECT_EQ(result["trigger_count"], 1);
}

TEST_F(Queues, LiveChangesReachAllShardsUnderLoad) {
  Running run(linksmith({"run", "--port", "net_null0", "--port", "net_null1", "--queues", "2", "--rate",
                         "10Mbit", "--delay", "2ms", "--name", "spread", "--json", "--probe"}));
  ASSERT_TRUE(run.ready());
  const auto ctl = [](const Words& words) {
    return linksmith(Words{"ctl"} + words + Words{"--name", "spread"});
  };
  Running capture(ctl({"capture", "link", files.path("live.pcap")}));
  for (const Words& change : {Words{"--delay", "9ms", "--rate", "50Mbit"},
                              Words{"--rate", "off", "--flow", "{match: not arp, rate: 5Mbit}"},
                              Words{"--flow", "none", "--rate", "50Mbit", "--policer", "20Mbit"},
                              Words{"--loss", "20% burst 3"}, Words{"--pattern", "{at: 1-77}"}}) {
    output_of(ctl({"rewind"}));
    output_of(ctl(Words{"set", "link"} + change));
  }
  EXPECT_TRUE(eventually([&] {
    const Json stats = Json::parse(output_of(ctl({"stats", "--json"})));
    return stats["directions"][0]["dropped"]["pattern"] >= 77;
  }));
  const Outcome refused = outcome_of(ctl({"set", "link", "--aqm", "codel"}));
  EXPECT_NE(refused.errors.find("cannot have aqm"), std::string::npos) << refused.errors;
  EXPECT_TRUE(contains(outcome_of(ctl({"set", "link", "--flow", "{match: udp, rate: 5Mbit}"})).errors,
                       "cannot have classes that share a rate"));
  capture.interrupt();
  const Json link = result_in(run.interrupt())["directions"][0];
  EXPECT_EQ(link["dropped"]["pattern"], 77);
  EXPECT_EQ(link["dropped"]["memory"], 0);
  EXPECT_GT(link["dropped"]["policer"], 0);
}

TEST_F(Queues, WhatCannotBeSpreadIsRefusedAtTheStart) {
  for (const auto& [more, text] : {std::pair{Words{"--rate", "1Gbit", "--aqm", "pie"}, "it has aqm"},
                                   {Words{"--record", files.path("recording")}, "--record"}}) {
    const Outcome outcome = forward("frames=1", "", Words{"--queues", "2"} + more);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_NE(outcome.errors.find(text), std::string::npos) << outcome.errors;
  }
  const Outcome outcome = forward("queues=2", "", {"--queues", "3"});
  EXPECT_NE(outcome.errors.find("net_wire0 cannot have 3 queues each way; it can have 2"), std::string::npos)
      << outcome.errors;
}

TEST_F(Queues, AMemifPeerWithFewerQueuesIsNamedAndNoFrameIsCountedTwice) {
  const std::string socket = ",socket-abstract=no,socket=" + files.path("memif");
  const Outcome outcome =
      outcome_of(linksmith({"run", "--json", "--queues", "2", "--max-lateness", "10s", "--port",
                            "net_memif0,role=server" + socket, "--port", "net_null0,no-rx=1", "--"}) +
                 Words{"sh", "-c", R"("$@" >&2)", "sh"} +
                 linksmith({"load", "--send-only", "--port", "net_memif0" + socket, "--rate", "1kpps",
                            "--count", "500"}));
  const Json result = result_in(outcome);
  EXPECT_EQ(result["directions"][0]["received"], 0);
  EXPECT_EQ(result["valid"], false);
  EXPECT_TRUE(warns(result, "its peer had fewer")) << result["warnings"];
}

TEST_F(Queues, TheirNumberFollowsTheRateAsFarAsTheNicsAllow) {
  for (const auto& [rate, out, queues] : {std::tuple{"5Gbit", "wire=25000", 1},
                                          {"20Gbit", "wire=25000", 2},
                                          {"20Gbit", "wire=25000,queues=1", 1}}) {
    const Json result =
        result_in(forward("frames=900,flows=16", out, {"--rate", rate, "--workers", "2"}, "400ms"));
    EXPECT_EQ(result["ports"][0]["queues"], queues) << rate << out;
    EXPECT_EQ(result["directions"][0]["sent"], 900);
  }
}

}  // namespace
}  // namespace linksmith
