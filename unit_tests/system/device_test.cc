// `run` on DPDK's virtual devices.
#include <fcntl.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "support/frames.h"
#include "system/program.h"

namespace linksmith {
namespace {

Words on_null_ports(const Words& arguments) {
  return linksmith(Words{"run", "--port", "net_null0", "--port", "net_null1"} + arguments);
}

std::vector<FrameBytes> bytes_in(const std::string& path) {
  std::vector<FrameBytes> frames;
  for (const Stamped& frame : frames_in(content_of(path))) frames.push_back(frame.bytes);
  return frames;
}

TEST(Devices, ALiveRunDecidesAsReplayDoesAndKeepsEveryByte) {
  const Scratch scratch;
  std::vector<Stamped> frames;
  for (std::uint32_t number = 1; number <= 3000; ++number)
    frames.push_back({0, numbered_frame(number, 26 + number * 37 % 8989)});
  const std::string in = scratch.write("in.pcap", capture_of(frames));
  const std::string live = scratch.path("live.pcap");
  output_of(linksmith(
      {"pattern", "create", "--length", "10", "--at", "3", "--end", "wrap", "-o", scratch.path("p")}));
  // Too little memory to hold every large frame in its mbuf, so some are packed.
  const Words link{"--delay", "50ms", "--loss", "5%", "--pattern", scratch.path("p"),
                   "--mtu",   "9000", "--seed", "3",  "--memory",  "32MiB"};
  output_of(linksmith(Words{"replay", "--in", in, "--out", scratch.path("replayed.pcap")} + link));

  Running run(linksmith(
      Words{"run", "--port", "net_pcap0,rx_pcap=" + in, "--port", "net_pcap1,tx_pcap=" + live, "--json"} +
      link));
  ASSERT_TRUE(run.ready());
  EXPECT_TRUE(eventually([&] {
    return std::filesystem::file_size(live) >= std::filesystem::file_size(scratch.path("replayed.pcap"));
  }));
  const Json result = result_in(run.interrupt());
  EXPECT_EQ(result["directions"][0]["dropped"]["pattern"], 300);
  EXPECT_TRUE(bytes_in(live) == bytes_in(scratch.path("replayed.pcap")));
}

TEST(Devices, AFrameShorterThanAHeaderIsPaddedForItsTagAndHoldsUpNoOther) {
  const Scratch scratch;
  scratch.write("in.pcap", capture_of({{0, FrameBytes(10, 7)}, {0, FrameBytes(60, 9)}}));
  const std::string net = scratch.write(
      "net.yaml", "links: {l: {between: [a, b], vlan: {b: 5}, ports: {a: 'net_pcap0,rx_pcap=" +
                      scratch.path("in.pcap") + "', b: 'net_pcap1,tx_pcap=" + scratch.path("out") + "'}}}");
  Running run(linksmith({"run", net, "--json"}));
  ASSERT_TRUE(run.ready());
  constexpr std::size_t whole_file = 24 + 16 + 18 + 16 + 64;
  EXPECT_TRUE(eventually([&] { return std::filesystem::file_size(scratch.path("out")) == whole_file; }));
  EXPECT_EQ(result_in(run.interrupt())["directions"][0]["sent"], 2);
  EXPECT_EQ(bytes_in(scratch.path("out")).at(0),
            (FrameBytes{7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 0, 0, 0x81, 0, 0, 5, 0, 0}));
}

TEST(Devices, AVlanLinkKeepsThePriorityOfEveryFrame) {
  for (const std::string keys : {"", ", duplicate: 100%"}) {
    const Scratch scratch;
    std::vector<Stamped> in;
    std::vector<FrameBytes> expected;
    for (const std::size_t length : {64U, 300U, 1400U}) {
      const auto priority = static_cast<std::uint8_t>(0xb0 - 0x20 * in.size());
      const FrameBytes rest = FrameBytes{0x88, 0xb5} + FrameBytes(length);
      in.push_back({0, ethernet({0x81, 0, priority, 5}) + rest});
      expected.insert(expected.end(), keys.empty() ? 1 : 2, ethernet({0x81, 0, priority, 6}) + rest);
    }
    const std::string net = scratch.write(
        "net.yaml", "links: {l: {between: [a, b], delay: 1ms, vlan: {a: 5, b: 6}" + keys +
                        ", ports: {a: 'net_pcap0,rx_pcap=" + scratch.write("in.pcap", capture_of(in)) +
                        "', b: 'net_pcap1,tx_pcap=" + scratch.path("out") + "'}}}");
    Running run(linksmith({"run", net, "--json"}));
    ASSERT_TRUE(run.ready());
    std::size_t whole_file = 24;
    for (const FrameBytes& frame : expected) whole_file += 16 + frame.size();
    EXPECT_TRUE(eventually([&] { return std::filesystem::file_size(scratch.path("out")) == whole_file; }));
    result_in(run.interrupt());
    EXPECT_EQ(bytes_in(scratch.path("out")), expected) << keys;
  }
}

TEST(Devices, SeveralLinksKeepTheirOwnRates) {
  const Scratch scratch;
  const std::string net = scratch.write("net.yaml", R"(links:
  small: {between: [a, b], ports: {a: net_null0, b: net_null1}, rate: 5.12Mbit, queue: 2s, reverse: {rate: 512kbit}}
  large: {between: [b, c], ports: {b: "net_null2,size=1280", c: "net_null3,no-rx=1"}, rate: 10.24Mbit, queue: 2s, delay: 500ms}
)");
  const Outcome outcome = outcome_of(linksmith({"run", net, "--duration", "2s", "--json"}));
  EXPECT_EQ(outcome.status, 0);
  const Json result = result_in(outcome);
  const double seconds = result["duration_s"];
  const std::array expected{10'000 * seconds, 1000 * seconds, 1000 * (seconds - 0.5), 0.0};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Json& direction = result["directions"][i];
    // Never more than the rate. Less only by the moments of starting and stopping.
    EXPECT_LE(direction["sent"], expected.at(i)) << direction;
    EXPECT_GE(direction["sent"], expected.at(i) * 0.8) << direction;
  }
  EXPECT_GT(result["directions"][2]["in_flight"], 1000);
}

TEST(Devices, FullMemorySpoilsTheRunAndAFrameCostsAtMost128Bytes) {
  const Outcome outcome = outcome_of(
      on_null_ports({"--delay", "60s", "--memory", "16MiB", "--duration", "1s", "--json", "--strict"}));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(contains(outcome.errors, "raise --memory"));
  const Json result = result_in(outcome);
  EXPECT_EQ(result["valid"], false);
  const auto held = [&](std::size_t i) { return result["directions"][i]["in_flight"].get<std::uint64_t>(); };
  EXPECT_GE(held(0) + held(1), 16 * mebibyte / 128);
}

TEST(Devices, APortThatTakesNothingIsCounted) {
  const Scratch scratch;
  const std::string unconnected =
      "net_memif0,role=server,socket-abstract=no,socket=" + scratch.path("socket");
  const Outcome outcome = outcome_of(
      linksmith({"run", "--port", "net_null0", "--port", unconnected, "--duration", "200ms", "--json"}));
  const Json result = result_in(outcome);
  EXPECT_EQ(result["directions"][0]["sent"], 0);
  EXPECT_GT(result["directions"][0]["dropped"]["tx_full"], 0);
  EXPECT_EQ(result["valid"], false);
}

TEST(Devices, AStallSpoilsTheRun) {
  Running run(on_null_ports({"--rate", "1Mbit", "--json"}));
  ASSERT_TRUE(run.ready());
  const auto pause = [] { std::this_thread::sleep_for(std::chrono::milliseconds(300)); };
  pause();
  kill(run.id(), SIGSTOP);
  pause();
  kill(run.id(), SIGCONT);
  pause();
  const Outcome outcome = run.interrupt();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(result_in(outcome)["valid"], false);
  EXPECT_TRUE(contains(outcome.errors, "ran late"));
}

TEST(Devices, ACommandEndsTheRunAndGivesItsStatus) {
  const Outcome outcome = outcome_of(on_null_ports({"--json", "--", "sh", "-c", "nproc; exit 7"}));
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(result_in(outcome)["version"], 1);
  EXPECT_TRUE(contains(outcome.errors, '\n' + output_of({"nproc"})));  // DPDK's pinning is not inherited
  EXPECT_EQ(outcome_of(on_null_ports({"--", "/absent"})).status, 125);
}

TEST(Devices, WhatTheCommandStartedEndsWithTheRun) {
  const Outcome outcome =
      outcome_of(on_null_ports({"--duration", "1s", "--", "sh", "-c", "sleep 200 & echo $!; wait"}));
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(std::stoi(outcome.output))));
}

TEST(Devices, ATerminalGetsAStatusLineAndCtrlCASummary) {
  const Descriptor master(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK));
  if (master.get() < 0) GTEST_SKIP() << "this test needs a pseudo-terminal";
  ASSERT_EQ(unlockpt(master.get()), 0);
  const Descriptor terminal(open(ptsname(master.get()), O_RDWR | O_NOCTTY));
  Running run(on_null_ports({"--rate", "1Mbit"}), terminal.get());
  std::string screen;
  EXPECT_TRUE(eventually([&] {
    for (char c = 0; read(master.get(), &c, 1) == 1;) screen += c;
    return static_cast<bool>(contains(screen, "\r1s | a->b "));
  })) << screen;
  const Outcome outcome = run.interrupt();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.output, "link  b->a"));
}

TEST(Devices, DpdkIsHeardOnlyWithVerboseAndAPipeGetsNoStatusLine) {
  const Words run = on_null_ports({"--duration", "600ms", "--seed", "5", "--max-lateness", "1h", "--json"});
  EXPECT_EQ(outcome_of(run).errors, "linksmith: running with seed 5, as 'link'\n");
  const Outcome verbose = outcome_of(run + Words{"-v"});
  EXPECT_TRUE(contains(verbose.errors, "EAL: "));
  EXPECT_EQ(result_in(verbose)["valid"], true);
}

}  // namespace
}  // namespace linksmith
