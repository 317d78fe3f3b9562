// What a lab's nodes see of its network.
#include <thread>

#include "core/statistics/hypothesis_tests.h"
#include "io/capture/capture_file.h"
#include "support/frames.h"
#include "support/topologies.h"
#include "system/hosts.h"
#include "system/tcpdump.h"

namespace linksmith {
namespace {

using Labs = Isolated;

// No packet is ever early, and on a busy machine most are still on time.
void expect_round_trip(const std::vector<double>& milliseconds, double expected) {
  EXPECT_GE(std::ranges::min(milliseconds), expected);
  EXPECT_LT(median(milliseconds), expected + 15);
}

TEST_F(Labs, TheFirstExampleWorksAsItStands) {
  const Scratch scratch;
  const Outcome outcome = outcome_of(
      linksmith({"run", scratch.write("net.yaml", "links: {wan: {between: [client, server], delay: 20ms}}"),
                 "--", "linksmith", "exec", "client", "--", "ping", "-c", "3", "server"}));
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  const std::vector<double> times = figures_after("time=", outcome.output);
  ASSERT_EQ(times.size(), 3U);
  expect_round_trip(times, 40);
}

TEST_F(Labs, EveryExampleRunsAndRoutes) {
  const std::vector<std::tuple<std::string, std::string, std::string, double, double>> examples{
      {"dumbbell", "far", "sink2", 60, 62},
      {"l4s-dumbbell", "scalable", "sink1", 22, 62},
      {"parking-lot", "source", "sink", 30, 60},
      {"lan", "laptop", "server", 28.2, 63},
      {"routed", "client", "server", 22.1, 61}};
  for (const auto& [name, from, to, round_trip, ttl] : examples) {
    SCOPED_TRACE(name);
    std::string text = content_of(LINKSMITH_SOURCE "/configs/" + name + ".yaml");
    TestLab lab(text.substr(0, text.find("events:")));
    for (const char* const family : name == "routed" ? std::vector{"-4", "-6"} : std::vector{"-4"}) {
      expect_round_trip(lab.round_trips(from, {family, to}), round_trip);
      EXPECT_EQ(lab.ping(from, {family, to}, "ttl=", 1)[0], ttl);
    }
    lab.stop();
  }
}

TEST_F(Labs, ALanLearnsAndFloods) {
  TestLab lab(
      "lans: {l: {members: {a: , b: {up: {delay: 25ms}}, c: }, delay: 10ms}}\n"
      "nodes: {b: &echo {sysctls: {net.ipv4.icmp_echo_ignore_broadcasts: 0}}, c: *echo}");
  expect_round_trip(lab.round_trips("a", {"b"}), 40);
  // Only the question for b's address reached c.
  const Json learnt = lab.stats();
  EXPECT_GE(direction_in(learnt, "l", "b").at("received"), 6);
  EXPECT_LE(direction_in(learnt, "l", "c").at("received"),
            direction_in(learnt, "a", "l").at("received").get<int>() - 5);
  for (const char* const group : {"10.1.1.255", "-I eth0 224.0.0.1"}) {
    Running ping(lab.in("a", {"sh", "-c", std::string("exec ping -nb -i 0.05 ") + group}));
    EXPECT_TRUE(ping.wait_for("from 10.1.1.3") && ping.wait_for("from 10.1.1.4")) << group;
  }
  lab.stop();
}

TEST_F(Labs, ANatHidesWhatIsBehindIt) {
  TestLab lab(R"(links: {in: {between: [client, nat]}, out: {between: [nat, server]}}
nodes:
  nat: {nat: out}
  server: {start: [iperf3, -s, "-1", --forceflush], ready: {port: 5201}, routes: [{to: in, via: nat}]})");
  const Json report = Json::parse(
      output_of(lab.in("client", {"iperf3", "-J", "-n", "1M", "--get-server-output", "-c", "server"})));
  EXPECT_TRUE(contains(report.at("server_output_text"), "Accepted connection from 10.1.2.2"));
  EXPECT_EQ(outcome_of(lab.in("server", {"ping", "-c", "2", "-i", "0.1", "-W", "0.3", "client"})).status, 1);
}

TEST_F(Labs, EffectsApplyToFramesAndTcpSurvivesThem) {
  TestLab lab(one_link("delay: 2ms, forward: {patterns: [{at: 3000, count: tcp-data}, {effect: bit-error, "
                       "at: 9000, value: 9000, count: tcp-data}]}") +
              "nodes: {b: {start: [iperf3, -s], ready: {port: 5201}}}");
  lab.shell("a", "iperf3 -n 200M -c b");
  EXPECT_EQ(figures_after("=", lab.shell("b", "nstat -asz TcpInCsumErrors | awk '/Tcp/ { print \"=\" $2 }'")),
            std::vector<double>{1});
  const Json forward = direction_in(lab.stop(), "a", "b");
  EXPECT_EQ(forward.at("dropped").at("pattern"), 1);
  EXPECT_EQ(forward.at("dropped").at("mtu"), 0);
  EXPECT_GT(forward.at("sent"), 100'000'000 / 1514);
  EXPECT_LE(forward.at("sent_bytes").get<double>(), 1514 * forward.at("sent").get<double>());
}

TEST_F(Labs, NodesGetTheirSysctlsMtusAndBuffers) {
  TestLab lab(one_link("rate: 1Gbit, delay: 100ms, queue: 1MB, mtu: 9000") +
              "nodes: {b: {sysctls: {net.ipv4.tcp_wmem: 4096 8192 65536}}}");
  const std::string limit = "cut -f 3 /proc/sys/net/ipv4/tcp_wmem";
  EXPECT_EQ(lab.shell("a", limit + "; hostname; cat /sys/class/net/eth0/mtu"), "104000000\na\n9000\n");
  EXPECT_EQ(lab.ping("a", {"-M", "do", "-s", "8972", "b"}, "ttl=", 1)[0], 64);
  output_of(lab.ctl({"set", "wan", "--delay", "200ms"}));
  EXPECT_EQ(lab.shell("a", limit), "204000000\n");
  EXPECT_EQ(lab.shell("b", limit), "65536\n");
}

TEST_F(Labs, AnInterfaceHasTheMtuThatItsLinkStartsWith) {
  TestLab lab(one_link("") + "events: [{at: 1000s, link: wan, set: {mtu: 9000}}]");
  EXPECT_EQ(lab.shell("a", "cat /sys/class/net/eth0/mtu"), "1500\n");
}

TEST_F(Labs, SourcesSendOnTheirSchedule) {
  TestLab lab(one_link("") + R"(traffic:
  udp: {from: a, to: b, size: 100, interval: 10ms, state: off}
events:
  - {at: 100ms, traffic: udp, state: on}
  - {at: 130ms, traffic: udp, set: {size: 200}}
  - {at: 150ms, traffic: udp, state: off}
  - {at: 2s, link: wan, set: {delay: 1ms}})");
  ASSERT_TRUE(eventually([&] { return direction_in(lab.stats(), "a", "b").at("keys").contains("delay"); }));
  const Json forward = direction_in(lab.stop(), "a", "b");
  EXPECT_EQ(forward.at("sent"), 5);
  EXPECT_EQ(forward.at("sent_bytes"), 3 * 142 + 2 * 242);

  TestLab tcp(one_link("") + "traffic: {t: {from: a, to: b, protocol: tcp, rate: 8Mbit}}");
  EXPECT_TRUE(eventually([&] { return direction_in(tcp.stats(), "a", "b").at("sent_bytes") > 300'000; }));
}

TEST_F(Labs, NamespacesAndPortsMix) {
  const Host outside("left", 1);
  TestLab lab(
      "lans: {l: {members: [box, inner], ports: {box: left}, delay: 10ms}}\nnodes: {box: {address: "
      "192.0.2.1}}");
  expect_round_trip(lab.round_trips("inner", {"box"}), 20);
  EXPECT_TRUE(contains(outcome_of(lab.in("box", {"true"})).errors, "'box' has a port"));
  lab.stop();
}

// Two labs stand at the ends of one veth.
TEST_F(Labs, OnePortCarriesManyLinksByTheirTags) {
  output_of({"ip", "link", "add", "trunk1", "up", "type", "veth", "peer", "name", "trunk2"});
  output_of({"ip", "link", "set", "trunk2", "up"});
  std::unique_ptr<Running> tap;
  if (tcpdump_can_capture()) {
    tap = std::make_unique<Running>(Words{"tcpdump", "-Z", "root", "-lnei", "trunk1", "vlan and icmp"});
    ASSERT_TRUE(tap->wait_for("listening on"));
  }
  TestLab near(R"(links:
  x: {between: [a, p], ports: {p: trunk1}, vlan: 10, delay: 10ms}
  y: {between: [b, q], ports: {q: trunk1}, vlan: 20, delay: 30ms}
  z: {between: [c, r], ports: {r: trunk1}, vlan: 30})",
               {}, "near");
  TestLab far(R"(links:
  x: {between: [a, p], ports: {a: trunk2}, vlan: 10}
  y: {between: [b, q], ports: {b: trunk2}, vlan: 20})",
              {}, "far");
  expect_round_trip(near.round_trips("a", {"-s", "1472", "p"}), 20);
  expect_round_trip(near.round_trips("b", {"q"}), 60);
  if (tap) {
    EXPECT_TRUE(tap->wait_for("length 1518: vlan 10") && tap->wait_for("vlan 20"));
  }
  const int strays = far.stats().at("ports").at(0).at("unknown_vlan");
  EXPECT_EQ(outcome_of(near.in("c", {"ping", "-c", "1", "-W", "0.2", "r"})).status, 1);
  near.stop();
  EXPECT_GT(far.stop().at("ports").at(0).at("unknown_vlan"), strays);
  output_of({"ip", "link", "delete", "trunk1"});
}

TEST_F(Labs, AnNsScriptRunsAndCanBeDrawn) {
  const Scratch scratch;
  const std::string script = scratch.write("three.ns", R"(set ns [new Simulator]
foreach name {a b c} { set $name [$ns node] }
$ns duplex-link $a $b 10Mb 5ms DropTail
set lan [$ns make-lan "$b $c" 100Mb 10ms]
tb-set-ip $a 1.0.4.1
tb-set-ip-interface $b $a 1.0.0.1
$ns rtproto Static
$ns run)");
  expect_round_trip(figures_after("time=", output_of(linksmith({"run", script, "--", "linksmith", "exec", "a",
                                                                "--", "ping", "-c", "5", "-i", "0.1", "c"}))),
                    30);
  const std::string drawing =
      scratch.write("three.dot", output_of(linksmith({"topology", "show", script, "--format", "dot"})));
  EXPECT_TRUE(contains(output_of({"dot", "-Tplain", drawing}), "lan solid box"));
}

}  // namespace
}  // namespace linksmith
