#include "runtime/lab/paths.h"

#include <fmt/format.h>

#include "model/wiring.h"
#include "runtime/lab/lab_plan.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

using Lines = std::vector<std::string>;

Lines routes_at(const std::string& text, const std::string& node) {
  const Topology topology = topology_of(text);
  const Layout layout = lay_out(topology);
  const std::vector<std::vector<IpRoute>> all = routes_of(topology, layout);
  Lines lines;
  for (const IpRoute& route : all[layout.host_by_name.at(node)])
    lines.push_back(fmt::format("{} {} {}", to_text(route.to), layout.attachments[route.out].name,
                                route.via ? to_text(*route.via) : "direct"));
  return lines;
}

std::string triangle(const std::string& keys = "") {
  return "links:\n  ab: {between: [a, b]}\n  bc: {between: [b, c]}\n  ac: {between: [a, c]" + keys +
         "}\n  cd: {between: [c, d]}\n";
}

TEST(Routes, TakeTheCheapestPath) {
  EXPECT_EQ(routes_at(triangle(), "a"), (Lines{"10.1.2.0/24 eth0 10.1.1.3", "10.1.4.0/24 eth1 10.1.3.3"}));
  EXPECT_EQ(routes_at(triangle(", cost: {a: 3}"), "a"),
            (Lines{"10.1.2.0/24 eth0 10.1.1.3", "10.1.4.0/24 eth0 10.1.1.3"}));
  EXPECT_EQ(routes_at("ipv6: true\n" + triangle(), "d"),
            (Lines{"0.0.0.0/0 eth0 10.1.4.2", "::/0 eth0 fd00:1:4::2"}));
  EXPECT_EQ(routes_at("routing: none\n" + triangle(), "a"), Lines{});
}

TEST(Routes, OfAStarsLeavesTakeNoRoomForEachOther) {
  std::string text = "links:\n";
  for (int leaf = 0; leaf < 50; ++leaf) text += fmt::format("  l{0}: {{between: [hub, n{0}]}}\n", leaf);
  const Topology topology = topology_of(text);
  for (const std::vector<IpRoute>& routes : routes_of(topology, lay_out(topology)))
    EXPECT_LE(routes.capacity(), 2U);
  EXPECT_EQ(routes_at(text, "n49"), Lines{"0.0.0.0/0 eth0 10.1.50.2"});
}

TEST(Routes, OnALanWithTwoRoutersGoToEach) {
  EXPECT_EQ(
      routes_at(
          "links:\n  p: {between: [r, x], subnet: 10.8.0.0/24}\n  q: {between: [s, y], subnet: 10.9.0.0/24}\n"
          "lans: {lan: {members: [a, r, s]}}",
          "a"),
      (Lines{"10.8.0.0/24 eth0 10.1.1.3", "10.9.0.0/24 eth0 10.1.1.4"}));
}

TEST(Routes, ThatAreGivenComeLastAndSoWin) {
  const std::string given =
      "nodes: {a: {routes: [{to: d, via: b}, {to: bc, via: 10.1.3.3}, {to: default, via: c}, {to: 8.8.8.8, "
      "via: b}]}}\n";
  EXPECT_EQ(routes_at(triangle() + given + "routing: manual", "a"),
            (Lines{"10.1.4.3/32 eth0 10.1.1.3", "10.1.2.0/24 eth1 10.1.3.3", "0.0.0.0/0 eth1 10.1.3.3",
                   "8.8.8.8/32 eth0 10.1.1.3"}));
  EXPECT_EQ(routes_at(triangle() + given, "a").back(), "8.8.8.8/32 eth0 10.1.1.3");
}

TEST(Routes, DoNotLeadBehindANat) {
  const std::string text =
      "links: {in: {between: [a, n]}, out: {between: [n, r]}, far: {between: [r, s]}}\nnodes: {n: {nat: "
      "out}}";
  EXPECT_EQ(routes_at(text, "r"), Lines{});
  EXPECT_EQ(routes_at(text, "n"), Lines{"10.1.3.0/24 eth1 10.1.2.3"});
}

TEST(Routes, ReachAddressesThatShareNoSubnet) {
  EXPECT_EQ(routes_at(one_link("") + "nodes: {a: {address: 1.0.0.1}, b: {address: 1.0.4.1}}", "a"),
            Lines{"1.0.4.1/32 eth0 direct"});
}

TEST(Names, ResolveToTheEndOfThePath) {
  const Topology topology = topology_of(triangle());
  const Layout layout = lay_out(topology);
  EXPECT_TRUE(contains(hosts_file(topology, layout, 0),
                       "\n10.1.1.2 a\n10.1.1.3 b\n10.1.3.3 c\n10.1.4.3 d\n10.1.1.2 a-ab\n"));
  EXPECT_TRUE(
      contains(hosts_file(topology, layout, 3), "\n10.1.3.2 a\n10.1.2.2 b\n10.1.4.2 c\n10.1.4.3 d\n"));
}

TEST(Names, InOtherScriptsHaveTheirIdnaFormToo) {
  const Topology topology = topology_of("links: {wan: {between: [a, Zürich]}}");
  EXPECT_TRUE(contains(hosts_file(topology, lay_out(topology), 0), "\n10.1.1.3 Zürich xn--zrich-kva\n"));
}

TEST(Names, OfADmzResolveToItsNatFromOutside) {
  const Topology topology = topology_of(
      "links: {in: {between: [a, n]}, out: {between: [n, s]}}\nnodes: {n: {nat: out, dmz: 10.1.1.2}}");
  const Layout layout = lay_out(topology);
  EXPECT_TRUE(contains(hosts_file(topology, layout, layout.host_by_name.at("s")),
                       "ip6-localhost\n10.1.2.2 a\n10.1.2.2 n\n10.1.2.3 s\n"));
  EXPECT_TRUE(
      contains(hosts_file(topology, layout, layout.host_by_name.at("n")), "ip6-localhost\n10.1.1.2 a\n"));
}

TEST(TcpBuffers, HoldFourTimesThePathsProductAndQueue) {
  const Topology topology = topology_of(
      "links:\n  near: {between: [a, b], rate: 8Gbit, delay: 1ms, queue: 1MB}\n  far: {between: [b, c], "
      "rate: 800Mbit, delay: 9ms, queue: 2MB}\n"
      "events: [{at: 1s, link: far, set: {delay: 49ms}}]");
  const std::vector<DirectionSettings> settings = settings_for(topology);
  const std::uint64_t whole_way = 4 * (10'000'000UL + 2'000'000);
  EXPECT_EQ(
      tcp_buffer_sizes(topology, lay_out(topology), std::vector<Capacity>(settings.begin(), settings.end())),
      (std::vector<std::uint64_t>{whole_way, 4 * (9'800'000UL + 2'000'000), whole_way}));
}

TEST(LabPlan, RefusesWhatANodeWithAPortCannotBe) {
  const auto refused = [](const std::string& text) {
    return refusal([&] { LabPlan(topology_of(text), std::vector<InterfaceMtu>(4, {1500, 1500}), {}); });
  };
  const std::string ported = one_link("ports: {a: eth1}");
  EXPECT_TRUE(contains(refused(ported + "  more: {between: [a, c]}"),
                       ":3: 'a' has no port on 'more', but has one on 'wan'"));
  EXPECT_TRUE(contains(refused(ported + "nodes: {a: {start: [sleep, 1]}}"), ":3: 'a' has a port"));
  EXPECT_TRUE(
      contains(refused(ported + "traffic: {t: {from: b, to: a, rate: 1Mbit}}"), ":3: 'a' has a port"));
}

}  // namespace
}  // namespace linksmith
