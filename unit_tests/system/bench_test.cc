// `bench` between two ports: against `run` over memif, and against the kernel as a router.
#include <csignal>

#include "support/packets.h"
#include "system/benches.h"
#include "system/late_machine.h"

namespace linksmith {
namespace {

class Bench : public testing::Test {
 protected:
  Json bench_across(const Words& link, const Words& options, int status = 0) {
    Running run(linksmith(Words{"run", "--json", "--seed", "1", "--memory", "128MiB"} +
                          memif_ports(files, "server") + link));
    EXPECT_TRUE(run.ready());
    Json result = bench_result(memif_ports(files, "client") + options, status);
    directions = result_in(run.interrupt())["directions"];
    return result;
  }

  Scratch files;
  Json directions;
};

// A link really loses frames below its rate if the machine pauses for longer than its queue lasts. This one
// lasts 28 ms, and so adds 0.7% to what a trial gets through. Like the tester itself, it needs both CPUs.
TEST_F(Bench, FindsTheRateOfALink) {
  SKIP_IF_CPUS_ARE_STOLEN();
  const Json result =
      bench_across({"--rate", "100Mbit", "--overhead", "ethernet", "--delay", "2ms", "--queue", "700"},
                   {"--sizes", "480", "--tests", "throughput", "--trial", "4s", "--drain", "50ms",
                    "--search-time", "150s"});
  // 500 bytes on the wire take 40 us.
  EXPECT_NEAR(result["throughput"][0]["zero_loss_pps"], 25'000, 250) << result["trials"];
  EXPECT_NEAR(result["throughput"][0]["partial_loss_pps"], 25'000, 250);
  EXPECT_EQ(result["throughput"][0]["limited_by_tester"], false);
  EXPECT_EQ(result["throughput"][0]["size"], 480);
}

TEST_F(Bench, FindsTheDelayAndTheBufferOfALink) {
  SKIP_IF_CPUS_ARE_STOLEN();
  const Json result =
      bench_across({"--rate", "100Mbit", "--overhead", "ethernet", "--delay", "2ms", "--queue", "100"},
                   {"--sizes", "480", "--tests", "latency,back-to-back", "--latency-at", "50%", "--drain",
                    "20ms", "--search-time", "60s"});
  EXPECT_GE(result["latency"][0]["latency_ns"]["min"], 2'040'000);
  EXPECT_LE(result["latency"][0]["latency_ns"]["p50"], 2'060'000);
  EXPECT_NEAR(result["back_to_back"][0]["buffer_frames"], 100, 5) << result["back_to_back"];
  EXPECT_EQ(result["rfc2544"]["compliant"], false);
}

TEST_F(Bench, CountsLossCopiesReorderingAndForeignFramesApart) {
  SKIP_IF_CPUS_ARE_STOLEN();
  // The frames that test the path come first, and are far fewer than 3000.
  const Json fixed = bench_across(
      {"--pattern", "{at: [3001, 3500-3509], length: 20000}", "--pattern",
       "{effect: duplicate, at: 4000-4006}", "--pattern", "{effect: reorder, values: '5000=2,6000=9,7000=1'}",
       "--pattern", "{effect: bit-error, values: '8000=470'}", "--reorder-timeout", "10s", "--delay",
       "300ms"},
      {"--sizes", "64", "--rate", "10kpps", "--drain", "500ms"})["fixed"][0];
  const int sent = fixed["sent"];
  EXPECT_TRUE(sent == 10'000 || fixed["fell_short"] == true) << fixed;
  EXPECT_EQ(fixed["lost"], 11 + 1);
  EXPECT_EQ(fixed["received"], sent - 12);
  EXPECT_EQ(fixed["duplicated"], 7);
  EXPECT_EQ(fixed["reordered"], 3);
  EXPECT_EQ(fixed["foreign"], 1);
  EXPECT_EQ(fixed["clean"], false);
}

TEST_F(Bench, SendsTheTrafficThatWasAskedFor) {
  // The link passes nothing else.
  const Json result =
      bench_across({"--pattern", "{every: 1, match: 'not (vlan 7 and ip6 and udp src portrange 1024-1123)'}"},
                   {"--sizes", "imix,1000", "--rate", "10Mbit", "--trial", "300ms", "--both", "--ipv6",
                    "--vlan", "7", "--flows", "100", "--pacing", "poisson", "--drain", "500ms"});
  EXPECT_EQ(result["notes"], Json{"imix is frames of 82, 570 and 1518 bytes at 7:4:1"});
  EXPECT_NEAR(result["fixed"][1]["asked_pps"], 10e6 / 8 / 1020, 1e-6);
  for (const Json& fixed : result["fixed"]) {
    EXPECT_GT(fixed["received"], 300);
    EXPECT_EQ(fixed["lost"], 0);
    EXPECT_GT(fixed["reverse_latency_ns"]["min"], 0);
  }
  for (const Json& direction : directions) EXPECT_GT(direction["sent"], 500);
}

TEST_F(Bench, ReplaysACaptureAtItsOwnRate) {
  const std::string capture = files.write(
      "a.pcap",
      capture_of({{0, ip_frame({.protocol = tcp})}, {1'000'000, ip_frame({.size = 1000, .v6 = true})}}));
  const Json fixed = bench_across(
      {"--pattern", "{every: 1, match: tcp}"},
      {"--replay", capture, "--rate", "recorded", "--trial", "500ms", "--drain", "500ms"})["fixed"][0];
  EXPECT_EQ(fixed["size"], "capture");
  EXPECT_NEAR(fixed["asked_pps"], 1000, 1e-6);
  EXPECT_EQ(fixed["received"], fixed["sent"].get<int>() / 2);
}

TEST_F(Bench, TheRateOfASparseCaptureIsItsFramesOverTheTrial) {
  const std::string capture = files.write(
      "a.pcap", capture_of({{0, ip_frame({})}, {1000, ip_frame({})}, {60'000'000'000, ip_frame({})}}));
  const Json fixed =
      bench_across({}, {"--replay", capture, "--rate", "recorded", "--trial", "500ms"})["fixed"][0];
  EXPECT_EQ(fixed["sent"], 2);
  EXPECT_EQ(fixed["offered_pps"], 4);
}

TEST_F(Bench, ARateBeyondTheTesterIsNotClean) {
  const Json fixed = bench_across({}, {"--sizes", "64", "--rate", "500Mpps", "--trial", "200ms"})["fixed"][0];
  EXPECT_LT(fixed["offered_pps"], 250e6);
  EXPECT_EQ(fixed["fell_short"], true);
  EXPECT_EQ(fixed["clean"], false);
  EXPECT_EQ(fixed["limited_by_tester"], true);
}

TEST_F(Bench, ASizeThatDoesNotPassFailsAlone) {
  const Json result =
      bench_across({"--mtu", "1000"}, {"--sizes", "1518,64", "--rate", "1kpps", "--trial", "50ms"}, 1);
  EXPECT_TRUE(contains(result["trials"][0]["failure"], "check that the device forwards them, and its MTU"));
  EXPECT_EQ(result["fixed"][0]["size"], 64);
}

TEST_F(Bench, StopsWaitingForASwitchWhenToldTo) {
  const std::string socket = files.path("vhost");
  Running bench(linksmith({"bench", "--port", "net_virtio_user0,server=1,path=" + socket}));
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(socket); }));
  EXPECT_EQ(bench.interrupt().status, 3);
}

class BenchRouter : public Isolated {};

TEST_F(BenchRouter, TheTesterFindsItsGatewayAndAnswersIt) {
  const Host router("ta", 1);
  output_of({"ip", "link", "add", "tb", "up", "type", "veth", "peer", "name", "eth1", "netns",
             router.in({}).at(3)});
  output_of(
      router.in({"sh", "-ec",
                 "ip address add 198.51.100.1/24 dev eth1; ip address add 2001:db8:1::1/64 dev eth1 nodad;"
                 "echo 0 >/proc/sys/net/ipv6/conf/eth1/accept_dad; ip link set eth1 up;"
                 "echo 1 >/proc/sys/net/ipv4/ip_forward; echo 1 >/proc/sys/net/ipv6/conf/all/forwarding"}));
  for (const auto& [own, gateways] : {std::pair{"192.0.2.9,198.51.100.9", "192.0.2.1,198.51.100.1"},
                                      {"2001:db8::9,2001:db8:1::9", "2001:db8::1,2001:db8:1::1"}}) {
    const Json fixed =
        bench_result({"--port", "ta", "--port", "tb", "--addresses", own, "--gateways", gateways, "--both",
                      "--sizes", "128", "--rate", "1kpps", "--trial", "200ms"})["fixed"][0];
    EXPECT_GT(fixed["received"], 200) << own;
    EXPECT_EQ(fixed["lost"], 0) << own;
  }
}

}  // namespace
}  // namespace linksmith
