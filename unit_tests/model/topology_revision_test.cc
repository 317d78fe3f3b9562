#include "model/topology_revision.h"

#include "model/topology/keys.h"
#include "model/yaml_format/writers.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

TEST(Revising, EveryKeyGoesBackToItsDefault) {
  const Scratch scratch;
  const Topology full =
      topology_of("seed: 1\n" + one_link("trace: '" + scratch.write("t", "1\n") +
                                         "', burst: 9kB, overhead: 4, cell: 48, queue: 5, aqm: pie, policer: "
                                         "1Mbit, delay: 9ms, jitter: 1ms, "
                                         "distribution: normal, jitter_correlation: 5%, jitter_reorders: "
                                         "true, slot: 1ms, loss: 1% burst 2, ecn: true, "
                                         "duplicate: 1%, corrupt: 1%, reorder: 1%, reorder_timeout: 1ms, "
                                         "mtu: 900, patterns: [{at: 1}], flows: [{match: udp}]"));
  std::vector<LinkFlag> flags{{"--pattern", "patterns", {"off"}}, {"--flow", "flows", {"off"}}};
  for (const effects::Descriptor& key : effects::all()) {
    if (key.name != "state" && key.name != "exempt")
      flags.push_back({"--key", std::string(key.name), {"off"}});
  }
  const TopologyRevision revision = revise_by_flags(full, "wan", Action::Sides::forward, flags, {});
  EXPECT_EQ(shaping_as_yaml(revision.topology.shaping_at(0)), "{}");
  EXPECT_EQ(shaping_as_yaml(revision.topology.shaping_at(1)), shaping_as_yaml(full.shaping_at(1)));
}

TEST(Revising, AFileChangesOnlyWhatDiffers) {
  const std::string same = "  other: {between: [b, c], patterns: [{exact: 1%, length: 100}]}\n";
  const Topology before =
      topology_of("seed: 1\n" + one_link("delay: 1ms, rate: 1Mbit, patterns: [{at: 1}]") + same);
  const TopologyRevision revision =
      revise_by_file(before,
                     topology_of("seed: 1\nlinks:\n" + same +
                                 "  wan: {between: [a, b], delay: 1ms, forward: {patterns: [{at: 1}]}}\n"
                                 "events: [{at: 1s, link: wan, direction: reverse, state: down}, {at: 3s, "
                                 "link: other, state: down}]"),
                     2s);
  EXPECT_EQ(fingerprint_of(revision.changes[0]), "rate 0\n");
  EXPECT_EQ(fingerprint_of(revision.changes[1]), "rate 0\nstate down\n");
  EXPECT_TRUE(revision.changes[2].keys.empty());
  EXPECT_EQ(revision.new_patterns, std::set<std::uint32_t>{1});
  EXPECT_EQ(revision.topology.shaping_at(2).patterns[0].pattern, before.shaping_at(2).patterns[0].pattern);
  EXPECT_TRUE(contains(topology_as_yaml(without_past_events(revision.topology, 2s)),
                       "events:\n  - {at: 1s, link: other, set: {state: down}}\n"));
}

TEST(Revising, AFileKeepsThePatternsThatItDoesNotChange) {
  const Topology before = topology_of("seed: 1\n" + one_link("patterns: [{at: 1}, {at: 2}]"));
  const auto patterns_after = [&](const std::string& seed) {
    return revise_by_file(before, topology_of(seed + one_link("patterns: [{at: 2}, {at: 3}]")), 0s)
        .topology.shaping_at(0)
        .patterns;
  };
  EXPECT_EQ(patterns_after("seed: 1\n")[0].pattern, before.shaping_at(0).patterns[1].pattern);
  EXPECT_NE(patterns_after("seed: 2\n")[0].pattern, before.shaping_at(0).patterns[1].pattern);
}

TEST(Revising, AFileMayNotChangeTheNetworksShape) {
  const Topology before = topology_of("seed: 1\n" + one_link(""));
  const auto refused = [&](const std::string& text) {
    return refusal([&] { revise_by_file(before, topology_of("seed: 1\n" + text), 0s); });
  };
  EXPECT_TRUE(contains(refused(one_link("") + "  new: {between: [b, c]}"), ":4: 'new' is new"));
  EXPECT_TRUE(contains(refused("links: {x: {between: [a, b]}}"), "'wan' is gone"));
  EXPECT_TRUE(contains(refused("links: {wan: {between: [b, a]}}"), ":2: 'wan' has other nodes"));
  EXPECT_TRUE(contains(refused(one_link("") + "nodes: {a: {gro: false}}"), "it differs in 'nodes'"));
  EXPECT_TRUE(contains(refused(one_link("") + "ipv6: true"), "'ipv6'"));
}

}  // namespace
}  // namespace linksmith
