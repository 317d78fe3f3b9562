#include <algorithm>
#include <set>

#include "model/yaml_format/writers.h"
#include "tools/matrix/command_values.h"
#include "tools/matrix/lab_config_builder.h"
#include "tools/matrix/lab_topology.h"
#include "tools/matrix/plans.h"

namespace linksmith::matrix {
namespace {

using namespace std::chrono_literals;

LabConfig config_for(const Plan& plan, std::size_t lab_spec = 0, std::size_t host = 0) {
  const LabSpec chosen = lab_specs_of(plan).at(lab_spec);
  const LabRoster roster(plan, chosen);
  return lab_config_of(plan, chosen, roster, topology_of(plan, roster, chosen.seed), plan.hosts.at(host),
                       "/tmp/w/1", 0);
}

TEST(MatrixPlan, ShipsManifoldsConditionsAndFourMore) {
  std::vector<std::string> lines;
  for (const Condition& each : plan_of("client: [x]").conditions)
    lines.push_back(each.name + (each.nat == Nat::open ? " NAT " : " ") + shaping_as_yaml(each.sides[0]));
  EXPECT_EQ(lines,
            (std::vector<std::string>{
                "default {rate: 10Mbit, queue: 100 packets, delay: 10ms}",
                "slow {rate: 1Mbit, queue: 50 packets, delay: 50ms}",
                "lossy {rate: 1Mbit, queue: 50 packets, delay: 100ms, loss: 5%}",
                "messy {rate: 1Mbit, queue: 50 packets, delay: 100ms, jitter: 20ms, jitter_reorders: true}",
                "far {rate: 10Mbit, queue: 1000 packets, delay: 400ms}",
                "uplink {rate: 10Mbit, queue: 100 packets, delay: 10ms, loss: 10%}",
                "nat NAT {rate: 10Mbit, queue: 100 packets, delay: 10ms}",
                "reorder {rate: 10Mbit, queue: 100 packets, delay: 10ms, reorder: 10% distance 5}",
                "bloat {rate: 2Mbit, queue: 1000 packets, delay: 10ms}"}));
}

TEST(MatrixPlan, AConditionIsShippedChangedOrTheUsersOwn) {
  const Plan plan = plan_of(
      "client: x\nconditions: [uplink, {worse: {like: lossy, loss: 20%}}, {own: {delay: 1ms, ingress: "
      "{delay: 2ms}}}]");
  ASSERT_EQ(plan.conditions.size(), 3U);
  EXPECT_EQ(plan.conditions[0].sides[0].loss.mean(), 0.1);
  EXPECT_EQ(plan.conditions[0].sides[1].loss.mean(), 0);
  EXPECT_EQ(shaping_as_yaml(plan.conditions[1].sides[1]),
            "{rate: 1Mbit, queue: 50 packets, delay: 100ms, loss: 20%}");
  EXPECT_EQ(plan.conditions[2].sides[0].delay, 1ms);
  EXPECT_EQ(plan.conditions[2].sides[1].delay, 2ms);
  EXPECT_EQ(plan_of("client: x\nconditions:\n  far:\n  bare: {}").conditions[0].sides[0].delay, 400ms);
}

TEST(MatrixPlan, MistakesAreToldWithTheirPlace) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"server: [x]", "there is no 'client'"},
           {"client: x\ntimeot: 5s",
            "plan.yaml:2: unknown key 'timeot'; the nearest valid key here is 'timeout'"},
           {"client: x\nconditions: {a: {egress: {los: 1%}}}", "plan.yaml:2: unknown key 'los'"},
           {"client: x\nconditions: [losy]", "plan.yaml:2: 'losy' is not a shipped condition"},
           {"client: x\nconditions: [far, shipped]", "the condition 'far' is there twice"},
           {"client: x\nconditions: {\"a;b\": {}}", "'a;b' cannot be a name here"},
           {"client: x\nconditions: {}", "there are none"},
           {"client: x\nconditions: {a: {host: box, delay: 1ms}}", "a real host has no emulation"},
           {"client: [x, \"{sever}\"]", "plan.yaml:1: client: {sever} is no placeholder"},
           {"client: [x, \"http://{server_ip}/\"]", "{server_ip} is no placeholder"},
           {"client: x\nbuild: [make, \"{scratch}\"]",
            "plan.yaml:2: build: {scratch} has no value in this step"},
           {"client: [sh, -c, \"echo {a}\"]\ninputs: {a: \"1; reboot\"}",
            "a shell could read as more than a word"},
           {"client: [sh, -ec, \"./run>{a}\"]\ninputs: {a: \"x;y\"}",
            "a shell could read as more than a word"},
           {"client: x\nconditions: {a: {inputs: {b: 1}}}", "the input 'b' needs a value"},
           {"client: x > y", "no shell reads this"},
           {"client: x\npeers: 5", "plan.yaml:2: peers: this is for a chain or a swarm"},
           {"client: x\nshape: swarm\npeers: 1000", "set fewer 'neighbours'"},
           {"client: x\nshape: chain\nhosts: [a]", "only the cells of a pairwise plan can be spread"},
           {"client: x\naccept: {status: 256}", "a status runs from 0 to 255"},
           {"client: x\nversion: 2", "the file needs a newer one"}})
    EXPECT_TRUE(contains(refusal([&text = text] { plan_of(text); }), message));
  EXPECT_TRUE(contains(refusal([] { plan_of("client: x\ninputs: {size: 1}", {"sise=2"}); }),
                       "--set: there is no input 'sise'; the nearest is 'size'"));
  EXPECT_TRUE(contains(refusal([] { plan_of("client: x\ninputs: {size: 1}", {"size=2", "size=3"}); }),
                       "--set: 'size' is set twice"));
}

TEST(MatrixPlan, OneThatIsTooLargeIsRefused) {
  const auto listed = [](int count, const std::string& value) {
    std::string text;
    for (int i = 0; i < count; ++i) text.append("n").append(std::to_string(i)).append(value).append(", ");
    return text;
  };
  const std::string long_input = "inputs: {a: " + std::string(60'000, 'x') + "}\n";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {"client: x\n#" + std::string(mebibyte, 'x'), "over the limit"},
           {"client: x\nconditions: {" + listed(101, ": {}") + "}", "at most 100 conditions"},
           {"client: x\nhosts: [" + listed(257, "") + "]", "at most 256 hosts"},
           {"client: x\nenv: {" + listed(201, ": 1") + "}", "over 200 names"},
           {"client: x\nrepeat: 2500", "81 flows, 2500 times each, are over 200000 runs"},
           {"client: [x, {server}]\nshape: swarm\npeers: 100\nrepeat: 21", "9900 flows, 21 times each"},
           {long_input + "client: [x, '" + listed(18, "{a}") + "']", "come to over 1 MiB"},
           {long_input + "client: [x, {a}, {server}]\nshape: swarm\npeers: 70", "come to over 256 MiB"}})
    EXPECT_TRUE(contains(refusal([&large = text] { config_for(plan_of(large)); }), cause));
}

TEST(MatrixPlan, OnlyPlaceholdersAreFilledAndOnlyOnce) {
  const Command command{{"{a}:{port}", "%{port}", "${port}", "{{port}}", "{print $1} {other}",
                         R"({"to":"{port}"})", "{peers}", "-p={peers}"},
                        {}};
  EXPECT_EQ(filled(command, {{"a", "{port}"}, {"port", "80"}, {"peers", "x,y"}}),
            (CommandWords{"{port}:80", "%{port}", "${port}", "{port}", "{print $1} {other}", R"({"to":"80"})",
                          "x", "y", "-p=x,y"}));
}

TEST(MatrixPlan, EachCellGetsTheSameSeeds) {
  Plan plan = plan_of("client: x\nconditions: [slow, far]\nrepeat: 2\nseed: 40");
  keep_only(plan, "*:far");
  std::vector<std::string> all;
  for (const LabSpec& lab_spec : lab_specs_of(plan))
    all.push_back(lab_spec.folder().string() + ' ' + std::to_string(lab_spec.seed));
  EXPECT_EQ(all, (std::vector<std::string>{"runs/slow,far,1 40", "runs/slow,far,2 41", "runs/far,far,1 40",
                                           "runs/far,far,2 41"}));
  EXPECT_TRUE(contains(refusal([&] { keep_only(plan, "slow:fra"); }), "the nearest is 'far'"));
}

TEST(MatrixPlan, AServerBehindANatKnowsOnlyItsPrivateAddress) {
  const LabConfig config =
      config_for(plan_of("conditions: [nat]\nserver: [s, {server}, {client}]\nclient: [c, {server}, "
                         "{address}, {seed}, {scratch}]"));
  EXPECT_EQ(config.programs[0].words, (CommandWords{"s", "172.16.0.6", "10.1.1.2"}));
  EXPECT_EQ(config.programs[1].words, (CommandWords{"c", "10.1.2.2", "172.16.0.2", "7", "/tmp/w/1/scratch"}));
}

TEST(MatrixPlan, AnInputComesFromTheConditionTheHostTheFlagOrThePlan) {
  const Plan plan = plan_of(R"(inputs: {a: plan, b: plan, c: plan, d: plan}
conditions: {x: {inputs: {d: condition}}}
hosts: {box: {inputs: {c: host, d: host}, env: {E: host}, server: [own]}}
env: {E: plan, F: plan}
server: [shared]
client: [c, {a}, {b}, {c}, {d}, {host}])",
                            {"b=flag", "c=flag"});
  EXPECT_FALSE(plan.hosts[0].takes_cells);
  const LabConfig config = config_for(plan, 0, 1);
  EXPECT_EQ(config.programs[0].words, CommandWords{"own"});
  EXPECT_EQ(config.programs[1].words, (CommandWords{"c", "plan", "flag", "host", "condition", "box"}));
  EXPECT_EQ(config.nodes[0].environment.at("E") + config.nodes[0].environment.at("F"), "hostplan");
}

TEST(MatrixPlan, InASwarmEachPeerCallsAndIsCalledByAsMany) {
  const Plan plan = plan_of("shape: swarm\npeers: 1000\nneighbours: 8\nclient: [c, {server}]");
  const LabRoster roster(plan, lab_specs_of(plan)[0]);
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  std::set<std::pair<std::size_t, std::size_t>> cells;
  std::vector<int> calls(2000);
  for (const LabRoster::Flow& flow : roster.flows) {
    const std::size_t server = flow.server.value_or(flow.client);
    EXPECT_NE(flow.client, server);
    pairs.emplace(flow.client, server);
    cells.emplace(roster.members[flow.client].condition, roster.members[server].condition);
    ++calls[flow.client];
    ++calls[1000 + server];
  }
  EXPECT_EQ(pairs.size(), 8000U);
  EXPECT_EQ(cells.size(), 81U);
  EXPECT_EQ(std::ranges::count(calls, 8), 2000);
}

TEST(MatrixPlan, LatenessIsLeftToThePathsUnlessThePlanGivesIt) {
  EXPECT_DOUBLE_EQ(config_for(plan_of("client: x\nconditions: [far]")).max_lateness, 0);
  EXPECT_DOUBLE_EQ(config_for(plan_of("client: x\nmax_lateness: 7ms\nconditions: [far]")).max_lateness,
                   0.007);
}

}  // namespace
}  // namespace linksmith::matrix
