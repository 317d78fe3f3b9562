// Nested rules in topologies: their names, their mistakes, and the commands that change them.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "model/topology/schedule.h"
#include "model/topology_revision.h"
#include "model/yaml_format/writers.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

const std::string offices = R"(seed: 1
links:
  wan:
    between: [a, b]
    rate: 100Mbit
    flows:
      - {name: paris, match: {subnet: 10.1.0.0/16}, rate: 10Mbit, flows: &classes [{name: voice, match: {dscp: ef}, priority: 0}]}
      - {name: rome, match: {subnet: ["fd00::/64", 10.2.0.0/16], inner: {port: 1-9}}, flows: *classes}
      - {match: net 10.3.0.0/16, bypass: true}
      - {loss: 1%}
  web: {between: [b, c]}
lans:
  lan: {members: [c, d], flows: [{name: dns, match: {dst: d, port: 53}}]}
)";

std::string selected_by(const std::string& names, const Topology& topology = topology_of(offices)) {
  std::vector<std::string> found;
  for (const Selected& each : Targets(topology).select(names, Action::Sides::forward)) {
    const Link& link = topology.links[each.direction / 2];
    found.push_back(link.id() + (each.rule == 0 ? "" : '/' + link.directions[0].flows[each.rule - 1U].name));
  }
  return fmt::format("{}", fmt::join(found, " "));
}

std::string rules_of(const TopologyRevision& revision) {
  std::vector<std::string> names;
  for (const FlowRule& rule : revision.topology.shaping_at(0).flows) names.push_back(rule.name);
  return fmt::format("{}", fmt::join(names, ", "));
}

TEST(RuleNames, SelectRulesOneByOneInListsAndByWildcards) {
  EXPECT_EQ(selected_by("wan/paris/voice"), "wan/paris/voice");
  EXPECT_EQ(selected_by("wan/*/voice"), "wan/paris/voice wan/rome/voice");
  EXPECT_EQ(selected_by("wan/*"), "wan/paris wan/rome wan/net 10.3.0.0/16 wan/*");
  EXPECT_EQ(selected_by("wan/\\*"), "wan/*");
  EXPECT_EQ(selected_by("wan/net 10.3.0.0/16"), "wan/net 10.3.0.0/16");
  EXPECT_EQ(selected_by("w*, wan/rome,web"), "wan web wan/rome");
  EXPECT_EQ(selected_by("lan/dns"), "lan/c/dns lan/d/dns");
  EXPECT_EQ(selected_by("lan/d/dns,lan/*"), "lan/d/dns lan/c lan/d");
  EXPECT_TRUE(contains(refusal([] { selected_by("web,wan/pari"); }),
                       "there is no rule 'wan/pari'; the nearest is 'wan/paris'"));
}

TEST(RuleNames, ATopologyWithNestedRulesIsWrittenAsItIsRead) {
  const std::string written =
      topology_as_yaml(topology_of(offices + "events: [{every: 2s, link: [wan/*/voice, web], state: down}]"));
  EXPECT_EQ(topology_as_yaml(topology_of(written)), written);
  EXPECT_EQ(selected_by("wan/*/*", topology_of(written)), "wan/paris/voice wan/rome/voice");
  EXPECT_EQ(topology_of(written).events.at(0).every, std::chrono::seconds(2));
}

TEST(RuleNames, AWrongClassIsRefusedWithItsLine) {
  for (const auto& [rule, message] : std::vector<std::pair<std::string, std::string>>{
           {"{name: x, match: {subnett: 10.0.0.0/8}}", "subnet"},
           {"{name: x, match: {inner: {teid: 1}}}", "teid"},
           {"{name: x, match: {dscp: eff}}", "'eff' is not a DSCP"},
           {"{name: x, match: {dscp: 184}}", "0 to 63"},
           {"{name: x, match: {port: 9-1}}", "runs backwards"},
           {"{name: x, match: {src: 10.0.0.256}}", "not an IP address"},
           {"{name: x, match: {src: nowhere}}", "there is no node 'nowhere'"},
           {"{name: x, match: {}}", "the map is empty"},
           {"{name: x, match: udp, priority: 8}", "0 to 7"},
           {"{name: x, match: udp, weight: 0}", "0.001 to 1000"},
           {"{name: first, match: udp}", "the name 'first' is already that of the rule at"},
           {"{name: x, flows: [{name: y, match: udp}, {name: y, match: tcp}]}", "the name 'x/y' is already"},
           {"{name: x, bypass: true, flows: [{match: udp}]}", "no rules in it"},
           {"{name: x, flows: [{delay: 1ms}, {match: udp}]}", "takes every packet"},
           {"&loop {name: x, flows: [*loop]}", "the alias is circular"}}) {
    const std::string text =
        "links:\n  wan:\n    between: [a, b]\n    flows:\n      - {name: first, match: tcp}\n      - " + rule;
    const std::string said = refusal([&] { topology_of(text); });
    EXPECT_TRUE(contains(said, message));
    EXPECT_TRUE(contains(said, "net.yaml:6:"));
  }
  for (const auto& [event, message] : std::vector<std::pair<std::string, std::string>>{
           {"{at: 1s, link: wan/lyon, state: down}", "no rule 'wan/lyon'"},
           {"{at: 1s, link: wan/rome, set: {queue: 5}}", "belongs to a queue"},
           {"{at: 1s, link: wan/paris, set: {mtu: 900}}", "for the whole direction"},
           {"{at: 1s, link: wan/paris, rewind: true}", "for a whole link"},
           {"{every: 0, link: wan, state: up}", "after 1ms"}}) {
    const std::string said = refusal([&] { topology_of(fmt::format("{}events: [{}]", offices, event)); });
    EXPECT_TRUE(contains(said, message));
    EXPECT_TRUE(contains(said, "net.yaml:14:"));
  }
}

TEST(RuleNames, AStoredFileMayStillHaveTwoRulesOfOneName) {
  const Topology stored =
      topology_of("version: 1\n" + one_link("flows: [{name: a, match: tcp}, {name: a, match: udp}]"));
  EXPECT_EQ(selected_by("wan/a", stored), "wan/a wan/a");
}

TEST(RuleCommands, ChangeAddAndRemoveOnlyWhatTheyName) {
  const Topology topology = topology_of(offices + "events: [{at: 9s, link: wan/rome/voice, state: down}]");
  constexpr Action::Sides both = Action::Sides::both;
  const auto set = [&](const std::string& names, std::vector<std::string> flows) {
    return revise_by_flags(topology, names, both, {{"--flow", "flows", std::move(flows)}}, {});
  };
  const TopologyRevision one = set("wan", {"{name: paris, delay: 9ms}"});
  EXPECT_EQ(rules_of(one), "paris, paris/voice, rome, rome/voice, net 10.3.0.0/16, *");
  EXPECT_TRUE(contains(shaping_as_yaml(one.topology.shaping_at(1)),
                       "{match: {subnet: 10.1.0.0/16}, name: paris, rate: 10Mbit, delay: 9ms, flows"));
  EXPECT_TRUE(one.new_patterns.empty());
  EXPECT_EQ(rules_of(set("wan", {"{name: lyon, match: udp}"})),
            "paris, paris/voice, rome, rome/voice, net 10.3.0.0/16, lyon, *");
  EXPECT_EQ(rules_of(set("wan", {"none", "{name: lyon, match: udp}"})), "lyon");
  EXPECT_EQ(rules_of(set("wan/paris", {"{match: udp}"})),
            "paris, paris/udp, rome, rome/voice, net 10.3.0.0/16, *");
  EXPECT_EQ(rules_of(revise_by_adding(topology, "wan/[pr]*/video", both,
                                      {{"--match", "match", {"{dscp: af41}"}}}, "voice", {})),
            "paris, paris/video, paris/voice, rome, rome/video, rome/voice, net 10.3.0.0/16, *");
  const TopologyRevision removed =
      revise_by_removing(topology, "wan/rome,wan/paris/voice,wan/rome/voice", both);
  EXPECT_EQ(rules_of(removed), "paris, net 10.3.0.0/16, *");
  EXPECT_TRUE(removed.topology.events.empty());
  EXPECT_TRUE(contains(removed.notes.at(0), "the event for 'wan/rome/voice' is removed too"));
  EXPECT_TRUE(contains(
      refusal([&] { revise_by_adding(topology, "wan/rome", both, {{"--match", "match", {"udp"}}}, {}, {}); }),
      "already a rule"));
  EXPECT_TRUE(contains(refusal([&] { set("wan", {"{name: lyon, delay: 1ms}"}); }), "takes every packet"));
  EXPECT_TRUE(contains(
      refusal([&] { revise_by_flags(topology, "wan/rome", both, {{"--bypass", "bypass", {"true"}}}, {}); }),
      "no rules in it"));
}

TEST(RuleCommands, AnEventKeepsTheNamesThatAreLeft) {
  const Topology topology =
      topology_of(offices + "events: [{at: 9s, link: [wan/rome, wan/paris], state: down}]");
  const TopologyRevision removed = revise_by_removing(topology, "wan/rome", Action::Sides::both);
  ASSERT_EQ(removed.topology.events.size(), 1U);
  EXPECT_EQ(removed.topology.events[0].action.link, "wan/paris");
}

TEST(RuleNames, BothLegsOfALanSeeTheFieldsThatARuleRewrites) {
  const Topology topology = topology_of(
      "lans: {lan: {members: [a, b], flows: [{match: {dscp: ef}, rewrite: dscp af11 ecn bleach}]}}");
  EXPECT_TRUE(contains(shaping_as_yaml(topology.shaping_at(0)), "rewrite: ecn not-ect}"));
  EXPECT_TRUE(contains(shaping_as_yaml(topology.shaping_at(1)), "rewrite: dscp af11}"));
  const std::string rule = "flows: [{match: {ecn: ect0}, rewrite: ecn ect1, delay: 10ms}]";
  EXPECT_TRUE(contains(refusal([&] { topology_of("lans: {lan: {members: [a, b], " + rule + "}}"); }),
                       "put the rewrite under 'up' or 'down'"));
  EXPECT_EQ(topology_of("lans: {lan: {members: [a, b], up: {" + rule + "}}}").shaping_at(0).flows.size(), 1U);
}

TEST(RepeatingEvents, CountByTheirLatestTimeInAReloadASaveAndATimeline) {
  using namespace std::chrono_literals;
  const Topology topology = topology_of(offices +
                                        "events: [{at: 1s, every: 4s, link: wan/paris, state: down}, {at: "
                                        "2s, every: 4s, link: wan/paris, state: up}]");
  const auto is_down = [](const Topology& state) { return state.shaping_at(0).flows[0].change.values.down; };
  Timeline timeline(topology);
  for (const auto& [time, down] :
       {std::pair{500ms, false}, {1000ms, true}, {4999ms, false}, {41500ms, true}}) {
    EXPECT_EQ(is_down(timeline.at(time)), down) << time.count();
    EXPECT_EQ(is_down(revise_by_file(topology, topology, time).topology), down) << time.count();
  }
  const Topology saved = without_past_events(topology, 41500ms);
  EXPECT_EQ(std::pair(saved.events.at(0).at, saved.events.at(1).at),
            (std::pair<Duration, Duration>(500ms, 3500ms)));
}

TEST(TcLines, NetemTbfAndFqCodelGiveTheLinkThatTheKeysDo) {
  const auto link_of = [](const std::string& keys) {
    return shaping_as_yaml(topology_of(one_link(keys)).shaping_at(0));
  };
  const std::string expected = link_of("delay: 20ms, rate: 10Mbit, burst: 32KiB, aqm: fq_codel");
  EXPECT_EQ(link_of(R"(netem: ['tc qdisc add dev eth0 root handle 1: netem delay 20ms',
      'tc qdisc add dev eth0 parent 1:1 handle 2: tbf rate 10mbit burst 32kb latency 400ms', 'tc qdisc add dev eth0 parent 2:1 fq_codel'])"),
            expected);
  const std::string shown =
      "limit 10240p flows 1024 quantum 1514 target 5ms interval 100ms memory_limit 32Mb ";
  EXPECT_EQ(link_of("netem: ['qdisc fq_codel 0: dev eth9 root refcnt 2 " + shown +
                    "ecn drop_batch 64', 'qdisc netem 1: dev eth0 root refcnt 2 limit 1000 delay 20ms',"
                    "'qdisc tbf 2: dev eth0 parent 1:1 rate 10Mbit burst 32Kb lat 400ms', 'qdisc fq_codel "
                    "8001: dev eth0 parent 2:1 " +
                    shown + "ecn drop_batch 64']"),
            link_of("delay: 20ms, rate: 10Mbit, burst: 32KiB, aqm: fq_codel limit 10240"));
  EXPECT_EQ(link_of("netem: 'qdisc fq_codel 0: root " + shown + "drop_batch 64'"),
            link_of("aqm: fq_codel limit 10240 noecn"));
  EXPECT_EQ(link_of("aqm: " + std::string("dualpi2 target 15ms tupdate 16ms step_thresh 1ms min_qlen_step 0p "
                                          "coupling_factor 2 drop_on_overload drop_dequeue "
                                          "classic_protection 10% l4s_ect split_gso")),
            link_of("aqm: dualpi2"));
  EXPECT_EQ(link_of("netem: 'tc qdisc add dev a root fq_codel; tc qdisc replace dev a root netem loss 1%'"),
            link_of("loss: 1%"));
}

}  // namespace
}  // namespace linksmith
