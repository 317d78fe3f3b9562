// Runs with more than one worker. `./dev races` runs these under ThreadSanitizer too.
#include <set>

#include "core/machine.h"
#include "support/frames.h"
#include "system/checks.h"
#include "system/hosts.h"

namespace linksmith {
namespace {

class Workers : public Isolated {};

class SpinningWorkers : public testing::Test {
 protected:
  void SetUp() override {
    if (allowed_cpus().size() < 2) GTEST_SKIP() << "two workers that spin need two CPUs";
  }

  Scratch files;
};

std::multiset<FrameBytes> frames_of(const std::string& path) {
  std::multiset<FrameBytes> frames;
  for (const Stamped& frame : frames_in(content_of(path))) frames.insert(frame.bytes);
  return frames;
}

TEST_F(SpinningWorkers, DecisionsAndBytesAreTheSameWithOneWorkerOrTwo) {
  std::vector<Stamped> frames;
  for (std::uint32_t number = 1; number <= 5000; ++number)
    frames.push_back(
        {0, numbered_frame(number, number % 500 < 400 ? 60 + number / 500 * 4 : 32 + number * 37 % 1483)});
  files.write("in.pcap", capture_of(frames));
  const auto port = [&](const std::string& number) {
    return "'net_pcap" + number + ",rx_pcap=" + files.path("in.pcap") +
           ",tx_pcap=" + files.path(number + ".pcap") + "'";
  };
  const std::string net =
      files.write("net.yaml",
                  "seed: 5\nmemory: 64MiB\nlinks:\n"
                  "  plain: {between: [a, b], ports: {a: " +
                      port("0") + ", b: " + port("1") +
                      "}, loss: 3%, delay: 5ms, patterns: [{every: 70}],\n"
                      "          reverse: {jitter: 2ms, jitter_reorders: true}}\n"
                      "  full: {between: [c, d], ports: {c: " +
                      port("2") + ", d: " + port("3") + "}, loss: 5% burst 3, duplicate: 2%, corrupt: 2%}\n");
  std::vector<std::multiset<FrameBytes>> with_one;
  for (const std::string workers : {"1", "2"}) {
    const std::string capture = files.path("all" + workers + ".pcap");
    Running run(
        linksmith({"run", net, "--workers", workers, "--name", "net", "--json", "--capture", capture}));
    ASSERT_TRUE(run.ready());
    EXPECT_TRUE(eventually([&] {
      const Json stats = Json::parse(output_of(linksmith({"ctl", "stats", "--name", "net", "--json"})));
      return std::ranges::all_of(stats["directions"], [](const Json& each) {
        return each["received"] == 5000 && each["in_flight"] == 0;
      });
    }));
    const Json result = result_in(run.interrupt());
    EXPECT_EQ(std::to_string(result["workers"].size()), workers);
    EXPECT_EQ(result["directions"][0]["worker"] != result["directions"][2]["worker"], workers == "2");
    std::vector<std::multiset<FrameBytes>> out;
    std::multiset<FrameBytes> all;
    for (const char* const name : {"0.pcap", "1.pcap", "2.pcap", "3.pcap"}) {
      EXPECT_GT(out.emplace_back(frames_of(files.path(name))).size(), 4500U);
      all.insert(out.back().begin(), out.back().end());
    }
    for (const std::size_t plain : {0U, 1U}) {
      EXPECT_LT(out[plain].size(), 4900U);
      for (const FrameBytes& frame : out[plain]) ASSERT_EQ(frame, frames.at(number_of(frame) - 1).bytes);
    }
    EXPECT_TRUE(frames_of(capture) == all);
    EXPECT_TRUE(workers == "1" || out == with_one);
    with_one = out;
  }
}

TEST_F(SpinningWorkers, LiveControlReachesBothUnderLoad) {
  const std::string net = files.write("net.yaml", R"(
workers: 2
links:
  wan: {between: [a, b], ports: {a: net_null0, b: net_null1}, rate: 10Mbit, delay: 2ms}
events:
  - {at: 100ms, link: wan, set: {loss: 20%}}
)");
  Running run(linksmith({"run", net, "--name", "net", "--json", "--probe", "--packet-log", "/dev/null"}));
  ASSERT_TRUE(run.ready());
  const auto ctl = [](const Words& words) {
    return linksmith(Words{"ctl"} + words + Words{"--name", "net"});
  };
  Running capture(ctl({"capture", "wan", files.path("live.pcap")}));
  for (const char* const delay : {"9ms", "1ms", "2s", "3ms"}) {
    output_of(ctl({"set", "wan", "--delay", delay, "--rate", "100Mbit"}));
    output_of(ctl({"rewind"}));
  }
  EXPECT_TRUE(eventually([&] {
    const Json stats = Json::parse(output_of(ctl({"stats", "--json"})));
    return std::ranges::all_of(stats["directions"], [](const Json& each) {
      return each["dropped"]["loss"] > 0 && each["probes"]["sent"] > 0;
    });
  }));
  capture.interrupt();
  const Json result = result_in(run.interrupt());
  EXPECT_EQ(result["change_count"], 16);
  EXPECT_NE(result["workers"][0]["cpu"], result["workers"][1]["cpu"]);
  for (const Json& direction : result["directions"]) EXPECT_EQ(direction["dropped"]["memory"], 0);
}

TEST_F(Workers, EachTakesItsOwnPartOfALab) {
  // More interfaces than a worker's filter compares in a row.
  std::string members;
  for (int i = 0; i < 40; ++i) members.append(", m").append(std::to_string(i));
  TestLab lab(
      "links:\n  wan: {between: [a, b], delay: 5ms, worker: {forward: 1, reverse: 2}}\n"
      "lans:\n  lan: {members: [b" +
      members + "], delay: 2ms, worker: 3}\n");
  for (const char* const member : {"m0", "m20", "m39"})
    EXPECT_GE(std::ranges::min(lab.round_trips("a", {member})), 14);
  const Outcome refused =
      outcome_of(lab.ctl({"set", "wan", "--pattern", "{driven: time, at: 3, start: link}"}));
  EXPECT_EQ(refused.status, 3);
  EXPECT_TRUE(contains(refused.errors, "need the same worker"));
  const Json result = lab.stop();
  EXPECT_EQ(direction_in(result, "b", "a")["worker"], 2);
  EXPECT_EQ(direction_in(result, "m39", "lan")["worker"], 3);
}

void expect_passes_on_two_workers(const Words& options, std::size_t checks) {
  const Scratch files;
  const std::string net = files.write(
      "net.yaml", "links: {wan: {between: [a, b], delay: 5ms, worker: {forward: 1, reverse: 2}}}");
  for (const char* const mode : {"--lab", "--in-process"})
    EXPECT_EQ(checks_that("pass", verification_of(Words{net, mode} + options, 0)).size(), checks);
}

TEST_F(Workers, VerifyProbesThemInALabAndInProcess) {
  expect_passes_on_two_workers({"--tests", "connectivity"}, 2);
}

// Not for ThreadSanitizer, under which each turn of a loop is so slow that verify takes it for a pause.
TEST_F(Workers, VerifyFindsTheirLatency) {
  expect_passes_on_two_workers({"--tests", "connectivity,latency", "--latency-tolerance", "2ms"}, 4);
}

}  // namespace
}  // namespace linksmith
