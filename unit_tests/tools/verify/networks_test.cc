// Verifying more than one link: LANs, cabling, schedules, routes and the second reader.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "model/yaml_format/writers.h"
#include "support/refusal.h"
#include "tools/verify/ends.h"
#include "tools/verify/isolation.h"
#include "tools/verify/reachability.h"
#include "tools/verify/virtual_network.h"

namespace linksmith::verify {
namespace {

using namespace std::chrono_literals;

class VerifiedNetwork : public VirtualVerifier {
 protected:
  static std::string lan_where_c_has(const std::string& keys) {
    return "lans: {lan: {rate: 10Mbit, delay: 4ms, loss: 10%, queue: 50, members: {a: {}, b: {}, c: {" +
           keys + "}, d: {}, e: {}}}}";
  }

  static std::size_t count_of(Quantity quantity, const std::vector<Check>& all) {
    return static_cast<std::size_t>(std::ranges::count(all, quantity, &Check::quantity));
  }
};

TEST_F(VerifiedNetwork, ALanOfLikeMembersCostsOneTestOfLossAndBandwidthForEach) {
  const std::vector<Check> all = checks_of_files(lan_where_c_has(""), lan_where_c_has(""));
  EXPECT_EQ(findings(all), "");
  EXPECT_EQ(count_of(Quantity::bandwidth, all), 5U);
  EXPECT_EQ(count_of(Quantity::loss, all), 5U);
  EXPECT_EQ(count_of(Quantity::latency, all), 20U);
  EXPECT_NEAR(check_of(Quantity::bandwidth, all).measured.value_or(0), 10e6, 1e3);
  EXPECT_NEAR(check_of(Quantity::latency, all).measured.value_or(0), 4e-3, 1e-8);
}

TEST_F(VerifiedNetwork, AFaultOnALanIsTracedToItsLeg) {
  const std::vector<std::pair<std::string, Quantity>> faults{{"rate: 9.8Mbit", Quantity::bandwidth},
                                                             {"rate: 1Mbit", Quantity::bandwidth},
                                                             {"delay: 2.1ms", Quantity::latency},
                                                             {"loss: 15%", Quantity::loss},
                                                             {"state: down", Quantity::connectivity}};
  for (const auto& [keys, quantity] : faults) {
    for (const std::string leg : {"up", "down"}) {
      const std::vector<Check> all =
          checks_of_files(lan_where_c_has(""), lan_where_c_has(fmt::format("{}: {{{}}}", leg, keys)));
      const std::vector<Check> failures = only(Verdict::fail, all);
      EXPECT_FALSE(failures.empty()) << leg << keys;
      EXPECT_EQ(findings(only(Verdict::inconclusive, all)), "") << leg << keys;
      for (const Check& failure : failures) {
        EXPECT_EQ(failure.quantity, quantity) << leg << keys << findings(failures);
        EXPECT_EQ(failure.leg,
                  (leg == "up" ? DirectionName{"lan", "c", "lan"} : DirectionName{"lan", "lan", "c"}))
            << leg << keys;
      }
      // Every other leg is still measured.
      EXPECT_GE(count_of(Quantity::loss, only(Verdict::pass, all)), 4U) << leg << keys;
    }
  }
}

TEST_F(VerifiedNetwork, AFastMemberIsPairedWithAnother) {
  const auto lan = [](const std::string& rate) {
    return "lans: {lan: {rate: 10Mbit, members: {a: {up: {rate: " + rate +
           "}}, b: {}, c: {rate: 100Mbit}, d: {}}}}";
  };
  verify_settings.tests = {Quantity::bandwidth};
  EXPECT_EQ(findings(checks_of_files(lan("50Mbit"), lan("50Mbit"))), "");
  EXPECT_TRUE(findings(checks_of_files(lan("50Mbit"), lan("49Mbit"))).starts_with("fail a->c bandwidth"));
}

TEST_F(VerifiedNetwork, LansWithJitterPatternsAndRedPass) {
  for (const std::string keys :
       {"jitter: 1ms, queue: 100", "patterns: [{length: 9, at: 4, end: wrap}]", "queue: 50, aqm: red",
        "patterns: [{effect: delay, length: 30, values: 9=7ms}]"}) {
    const std::string lan =
        "lans: {lan: {members: [a, b, c], rate: 20Mbit, delay: 4ms, loss: 2%, " + keys + "}}";
    EXPECT_EQ(findings(checks_of_files(lan, lan)), "") << keys;
  }
}

TEST_F(VerifiedNetwork, LinksAreTestedAtOnce) {
  std::string net = "links:\n";
  for (const std::string name : {"a", "b", "c", "d", "e", "f"})
    net += fmt::format("  l{0}: {{between: [hub, {0}], rate: 5Mbit, loss: 10%}}\n", name);
  checks("rate: 5Mbit, loss: 10%", "rate: 5Mbit, loss: 10%");
  const Duration one = elapsed;
  EXPECT_EQ(findings(checks_of_files(net, net)), "");
  EXPECT_LT(elapsed, one * 3 / 2);
}

TEST_F(VerifiedNetwork, CablingCountsAndNamesDoNot) {
  verify_settings.tests = {Quantity::connectivity, Quantity::isolation};
  const std::string right = "links: {l1: {between: [a, b]}, l2: {between: [c, d]}}";
  EXPECT_EQ(findings(checks_of_files(right, "links: {x: {between: [d, c]}, y: {between: [a, b]}}")), "");
  const std::vector<Check> crossed =
      checks_of_files(right, "links: {l1: {between: [a, d]}, l2: {between: [c, b]}}");
  EXPECT_EQ(only(Verdict::fail, crossed).size(), 8U);
  EXPECT_TRUE(contains(crossed.at(0).reason, "the cable leads to 'd' instead"));
  EXPECT_EQ(findings(checks_of_files(
                right, "links: {l1: {between: [a, b]}, l2: {between: [c, d]}, more: {between: [a, b]}}")),
            "fail a->b isolation; fail b->a isolation; ");
  EXPECT_EQ(
      findings(checks_of_files(right, "links: {l2: {between: [c, d]}}\nlans: {l1: {members: [a, b, c]}}")),
      "fail a->c isolation; fail b->c isolation; fail c->a isolation; fail c->b isolation; ");
}

TEST_F(VerifiedNetwork, EachStateOfTheScheduleIsCheckedOnce) {
  const auto net = [](const std::string& delay) {
    return "links: {wan: {between: [a, b], delay: 5ms}, other: {between: [b, c]}}\nevents:\n"
           "  - {at: 0s, link: other, set: {delay: 1ms}}\n  - {at: 10s, link: wan, set: {delay: " +
           delay +
           "}}\n  - {at: 20s, link: wan, state: down}\n  - {at: 30s, link: wan, state: up, set: {delay: "
           "5ms}}\n";
  };
  verify_settings.tests = {Quantity::connectivity, Quantity::latency};
  EXPECT_EQ(findings(checks_of_files(net("9ms"), net("8ms"))), "");
  verify_settings.whole_schedule = true;
  std::vector<std::pair<Duration, double>> seen;
  for (const Check& check : checks_of_files(net("9ms"), net("9ms"))) {
    if (check.path.to == "c" || check.path.from == "a")
      seen.emplace_back(check.at, check.measured.value_or(-1));
  }
  EXPECT_EQ(seen, (std::vector<std::pair<Duration, double>>{
                      {0s, 1}, {0s, 5e-3}, {0s, 1}, {0s, 1e-3}, {10s, 1}, {10s, 9e-3}, {20s, 0}, {20s, -1}}));
  const std::vector<Check> failures = only(Verdict::fail, checks_of_files(net("9ms"), net("8ms")));
  ASSERT_EQ(findings(failures), "fail a->b latency; fail b->a latency; ");
  EXPECT_EQ(failures[0].at, 10s);
}

TEST_F(VerifiedNetwork, AUnitThatTheFirstReaderMisreadsIsFoundBeforeAnyProbe) {
  for (const auto& [name, text] :
       {std::pair{"net.yaml",
                  "links: {l1: {between: [a, b], rate: 1Mbit}, l2: {between: [b, c], rate: 5MB/s}}"},
        {"net.ns",
         "set ns [new Simulator]\nforeach n {a b c} { set $n [$ns node] }\n"
         "set l1 [$ns duplex-link $a $b 1Mb 0 DropTail]\nset l2 [$ns duplex-link $b $c 40Mb 0 "
         "DropTail]\n"}}) {
    Topology misread = read_topology(scratch.write(name, text));
    EXPECT_TRUE(Expectation(misread).reader_checks().empty());
    // As if it took bytes for bits. The network is then built just as the first reader expects it.
    for (Shaping& shaping : misread.links[1].directions) shaping.rate.bits_per_second /= 8;
    VirtualNetwork network(misread, 1);
    const std::vector<Check> all = verify(Expectation(misread), network, {}, [](auto...) {});
    ASSERT_EQ(findings(all), "fail b->c readers; fail c->b readers; ");
    EXPECT_EQ(all[0].path.link, "l2");
    EXPECT_EQ(all[0].reason, "the emulator reads its rate as 5 Mbit/s, and the second reader as 40 Mbit/s");
    EXPECT_TRUE(network.streams().empty());
  }
}

TEST_F(VerifiedNetwork, ALinkMapServesAsTheExpectation) {
  const std::string net =
      "links: {wan: {between: [a, x], rate: 2Mbit, delay: 7.04ms, loss: 3%, queue: 7}}\n"
      "lans: {lan: {rate: 10Mbit, delay: 3.33ms, members: {a: {}, b: {up: {rate: 1Mbit, loss: 10%}}, c: "
      "{delay: 0.77ms}}}}";
  const std::string map = topology_as_ltmap(topology_of(net));
  const std::vector<Check> all = checks_of_files(map, net);
  EXPECT_EQ(findings(only(Verdict::fail, all)) + findings(only(Verdict::inconclusive, all)), "");
  EXPECT_EQ(only(Verdict::skipped, all).size(), count_of(Quantity::queue, all) + 1);
  EXPECT_EQ(
      findings(only(Verdict::fail, checks_of_files(map, boost::replace_first_copy(net, "2Mbit", "2.1Mbit")))),
      "fail a->x bandwidth; fail x->a bandwidth; ");
}

TEST_F(VerifiedNetwork, ALinkInALinkMapMayBeALanOfTwo) {
  const std::string net = "lans: {lan: {members: [a, b], rate: 1Mbit, delay: 10ms, loss: 5%}}";
  EXPECT_EQ(findings(checks_of_files(topology_as_ltmap(topology_of(net)), net)),
            "skipped a->b queue; skipped b->a queue; ");
}

// For each host in turn, towards a node's first address: Forbidden, No route, Unsure or Sure.
std::string prospects_towards(const std::string& net, const std::string& node,
                              std::optional<std::uint32_t> dead = {}) {
  const Topology topology = topology_of(net);
  const Layout layout = lay_out(topology);
  const std::vector<Leg> legs = Leg::all_of(topology);
  std::vector<bool> doubtful(legs.size());
  if (dead) doubtful[*dead] = true;
  std::string letters;
  for (const ExpectedRoute& expected_route :
       Reachability(topology, layout, legs, doubtful, false)
           .towards(layout.hosts[layout.host_by_name.at(node)].attachments[0]))
    letters += "FNUS"[static_cast<std::size_t>(expected_route.kind)];
  return letters;
}

// Its members are m0, m1 and so on. Those in `fast` have ten times the others' rate.
Topology large_lan(int members, const std::set<int>& fast = {}) {
  std::string text = "lans:\n  lan:\n    rate: 10Mbit\n    members:\n";
  for (int i = 0; i < members; ++i)
    text += fmt::format("      m{}: {{{}}}\n", i, fast.contains(i) ? "rate: 100Mbit" : "");
  return topology_of(text);
}

std::vector<End> ends_on_lan(const Topology& lan) {
  std::vector<End> ends;
  ends.reserve(lan.links.size());
  for (const Link& link : lan.links) ends.push_back({link.nodes[0], link.name, "eth0"});
  return ends;
}

TEST(LargeVerification, AHubsLinksAreFoundUnderOtherNamesInAnotherOrder) {
  constexpr EndId spokes = 3000;
  std::string text = "links:\n";
  std::vector<End> ends;
  std::vector<EndId> wanted;
  for (EndId i = 0; i < spokes; ++i) {
    text += fmt::format("  l{0}: {{between: [hub, n{0}]}}\n", i);
    const EndId mirrored = spokes - 1 - i;
    ends.push_back({"hub", fmt::format("x{}", i), ""});
    ends.push_back({fmt::format("n{}", mirrored), fmt::format("x{}", i), ""});
    wanted.insert(wanted.end(), {2 * mirrored, 2 * mirrored + 1});
  }
  EXPECT_EQ(match_ends(topology_of(text), ends), wanted);
}

TEST(LargeVerification, FastMembersArePairedHoweverFarApart) {
  const Topology lan = large_lan(300, {10, 160});
  const TestContext context{{}, {2e6, 2e6, 250e3, 10e9, false, false, true}};
  Paths paths(lan, match_ends(lan, ends_on_lan(lan)), context, nullptr);
  std::set<std::string> fast;
  for (const TestPath* const test_path : paths.thorough()) {
    const Check check = test_path->check(Quantity::bandwidth);
    if (check.expected == 100e6) fast.insert(check.path.from + "->" + check.path.to);
  }
  EXPECT_EQ(fast, (std::set<std::string>{"m10->m160", "m160->m10"}));
}

TEST(LargeVerification, OnlySomeMembersOfAHugeLanBroadcast) {
  struct Silence final : ProbeNetwork {
    TesterCapabilities capabilities() const override { return {2e6, 2e6, 250e3, 10e9, false, false, true}; }
    const std::vector<End>& ends() const override { return all; }
    std::vector<StreamResult> measure(std::span<const StreamPlan> plans) override {
      streams += plans.size();
      return std::vector<StreamResult>(plans.size());
    }

    std::vector<End> all;
    std::size_t streams = 0;
  };
  for (const auto& [members, senders] : {std::pair{1024, 1024U}, {2048, 512U}}) {
    const Topology lan = large_lan(members);
    Silence network;
    network.all = ends_on_lan(lan);
    const BroadcastTest broadcast_test(lan, match_ends(lan, network.all), Leg::all_of(lan), network,
                                       [](auto...) {});
    EXPECT_EQ(network.streams, senders);
    EXPECT_EQ(only(Verdict::skipped, broadcast_test.checks({})).size(), lan.links.size() - senders);
  }
}

TEST(Reachability, FollowsRoutesNatsAndDeadLinks) {
  const std::string chain =
      "links: {l1: {between: [a, b]}, l2: {between: [b, c]}, l3: {between: [c, d]}, far: {between: [x, "
      "y]}}\n";
  EXPECT_EQ(prospects_towards(chain, "d"), "SSSSFF");
  EXPECT_EQ(prospects_towards(chain, "d", 2), "UUSSFF");
  EXPECT_EQ(prospects_towards(chain, "d", 3), "SSSSFF");
  EXPECT_EQ(prospects_towards(chain + "routing: none", "d"), "NNSSFF");
  EXPECT_EQ(prospects_towards(chain + "routing: manual\nnodes: {b: {routes: [{to: d, via: c}]}}", "d"),
            "NSSSFF");
  EXPECT_EQ(prospects_towards(chain + "nodes: {b: {routes: [{to: l3, via: a}]}}", "d"), "NNSSFF");
  EXPECT_EQ(prospects_towards(chain + "nodes: {b: {nat: l2}}", "a"), "SSFFFF");
  EXPECT_EQ(prospects_towards(chain + "nodes: {b: {nat: l2}}", "d"), "SSSSFF");
  // One of two ways of equal cost is dead.
  const std::string ring =
      "links: {t: {between: [t, a]}, l1: {between: [a, b]}, l2: {between: [a, c]}, l3: {between: [b, d]}, "
      "l4: {between: [c, d]}}";
  EXPECT_EQ(prospects_towards(ring, "t", 3), "SSUSU");
}

TEST(LanLevels, APatternOrATriggerHoldsFromMemberToMember) {
  const auto probed = [](const std::string& keys) {
    VirtualNetwork network(topology_of("lans: {lan: {members: [a, b], " + keys + "}}"), 1);
    StreamPlan plan;
    plan.from = 0;
    plan.to = 1;
    plan.count = 200;
    plan.length = 64;
    plan.interval = 0.05;
    plan.settle = std::chrono::seconds(1);
    plan.timed = plan.one_way = true;
    return network.measure({&plan, 1}).at(0).times;
  };
  for (const std::string level :
       {"{effect: delay, values: 1=10ms}", "{effect: delay, driven: time, values: 1=10ms}",
        "{effect: trigger, at: 1, set: {delay: 10ms}}"})
    EXPECT_NEAR(probed("delay: 40ms, patterns: [" + level + "]").at(9).transit(), 0.01, 1e-9) << level;
  for (const std::string level :
       {"{effect: loss-rate, values: 1=0%}", "{effect: trigger, at: 1, set: {loss: 0}}"})
    EXPECT_EQ(probed("loss: 50%, patterns: [" + level + "]").size(), 200U) << level;
}

TEST(LanLevels, FramesThatJitterBunchesDoNotQueueAtTheDownLeg) {
  VirtualNetwork network(
      topology_of("lans: {lan: {members: [a, b], rate: 2560kbit, delay: 20ms, jitter: 10ms}}"), 1);
  // Probes of 64 bytes take 200 us on each leg, so this is 80% of the rate.
  const StreamPlan plan{.length = 64,
                        .count = 40'000,
                        .interval = 0.00025,
                        .timed = true,
                        .one_way = true,
                        .settle = std::chrono::seconds(9)};
  double sum = 0;
  double squares = 0;
  const std::vector<ProbeTimes> probes = network.measure({&plan, 1}).at(0).times;
  for (const ProbeTimes& probe : probes) {
    sum += probe.transit() - 0.0204;
    squares += (probe.transit() - 0.0204) * (probe.transit() - 0.0204);
  }
  EXPECT_EQ(probes.size(), 40'000U);
  EXPECT_NEAR(sum / 40'000, 0, 0.0002);
  EXPECT_NEAR(std::sqrt(squares / 40'000), 0.01 / std::sqrt(3), 0.0005);
}

TEST(LanLevels, JitterOfOverHalfTheDelayKeepsItsMeanAndASendersOrder) {
  const auto probed = [](const std::string& more) {
    VirtualNetwork network(
        topology_of("lans: {lan: {members: [a, b], delay: 10ms, jitter: 9ms" + more + "}}"), 1);
    return network
        .measure(std::array{StreamPlan{.count = 20'000,
                                       .interval = 0.0005,

                                       .timed = true,
                                       .one_way = true,
                                       .settle = std::chrono::seconds(9)}})
        .at(0)
        .times;
  };
  double sum = 0;
  for (const ProbeTimes& probe : probed("")) sum += probe.transit();
  EXPECT_NEAR(sum / 20'000, 0.01, 0.0001);
  // This leg's queue evens out the gaps that the jitter made.
  std::vector<ProbeTimes> queued = probed(", down: {rate: 1100kbit}");
  std::ranges::sort(queued, {}, &ProbeTimes::sequence);
  EXPECT_TRUE(std::ranges::is_sorted(queued, {}, &ProbeTimes::received));
}

}  // namespace
}  // namespace linksmith::verify
