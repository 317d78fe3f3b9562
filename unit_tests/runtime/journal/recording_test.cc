#include "link/pattern/generators.h"
#include "model/pattern_files/pattern_file.h"
#include "runtime/journal/journaled.h"
#include "support/packets.h"
#include "support/random_links.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

JournalOptions recording_into(const std::string& folder) {
  JournalOptions options;
  options.record = folder;
  return options;
}

TEST(Recording, RepeatsAnyMixOfEffectsExactlyUnderAnotherSeed) {
  int changed_by_the_seed = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    const Scratch scratch;
    const Topology topology = topology_of(one_link(random_keys(seed)));
    const std::vector<Stamped> traffic = random_traffic(seed);
    const DirectionSettings settings = settings_for(topology).front();
    if (settings.ever([](const Conditions& keys) { return keys.background.on(); }) &&
        settings.ever([](const Conditions& keys) { return keys.aqm.draws(); })) {
      EXPECT_THROW(replay_with(topology, 1, traffic, recording_into(scratch.path("made"))), InputError);
      continue;
    }
    const Journaled first = replay_with(topology, 1, traffic, recording_into(scratch.path("made")));
    std::filesystem::rename(scratch.path("made"), scratch.path("moved"));
    const Journaled again = replay_with(read_topology(scratch.path("moved/topology.yaml")), 2, traffic);
    ASSERT_TRUE(again.frames == first.frames) << random_keys(seed);
    // Only the name of a loss differs.
    Accounts expected = first.result.directions[0].accounts;
    expected.dropped(Drop::pattern) += std::exchange(expected.dropped(Drop::loss), 0);
    ASSERT_TRUE(again.result.directions[0].accounts == expected) << random_keys(seed);
    const std::vector<Stamped> unrecorded = replay_with(topology, 1, traffic).frames;
    ASSERT_TRUE(unrecorded == first.frames) << random_keys(seed);
    changed_by_the_seed += replay_with(topology, 2, traffic).frames == first.frames ? 0 : 1;
  }
  EXPECT_GT(changed_by_the_seed, 90);
}

TEST(Recording, RepeatsTheJitterOfPacketsThatPassEachOtherInTheQueue) {
  std::vector<Stamped> traffic;
  for (std::uint32_t i = 0; i < 400; ++i) {
    const FrameBytes frame = ip_frame({.port = static_cast<std::uint16_t>(1 + i / 10 % 3),
                                       .size = 900,
                                       .number = i,
                                       .ecn = static_cast<std::uint8_t>(i / 10 % 2)});
    traffic.push_back({std::int64_t{i} * 700'000, frame, static_cast<std::uint32_t>(frame.size())});
  }
  for (const std::string keys :
       {"aqm: fq_codel", "aqm: dualpi2", "aqm: fq_codel, duplicate: 20%, jitter_reorders: true"}) {
    const Scratch scratch;
    const Topology topology = topology_of(one_link("rate: 5Mbit, delay: 5ms, jitter: 1ms, " + keys));
    const Journaled first = replay_with(topology, 1, traffic, recording_into(scratch.path("made")));
    EXPECT_TRUE(replay_with(read_topology(scratch.path("made/topology.yaml")), 2, traffic).frames ==
                first.frames)
        << keys;
    EXPECT_FALSE(replay_with(topology, 2, traffic).frames == first.frames) << keys;
  }
}

TEST(Recording, PartsAnEventOnlyWhereItsDirectionsDiffer) {
  const Scratch scratch;
  const Topology topology = topology_of(R"(
lans: {lan: {members: [a, b, c]}}
events: [{at: 1ms, link: lan, set: {delay: 4ms}}, {at: 2ms, link: lan/a, direction: up, set: {loss: 30%}},
         {at: 9ms, link: lan, set: {duplicate: 50%}}])");
  const std::vector<Stamped> traffic = random_traffic(1);
  const Journaled first = replay_with(topology, 1, traffic, recording_into(scratch.path(".")));
  const Topology recorded = read_topology(scratch.path("topology.yaml"));
  EXPECT_EQ(recorded.events.size(), 1U + 1U + 6U);
  EXPECT_TRUE(replay_with(recorded, 2, traffic).frames == first.frames);
}

TEST(Recording, CarriesTheUsersFilesAndLeavesOtherDirectionsAlone) {
  const Scratch kept;
  const std::vector<Stamped> traffic = random_traffic(1);
  std::vector<Stamped> first;
  {
    const Scratch gone;
    gone.write("a.trace", "1\n1\n1\n2\n");
    gone.write("a.dist", "-8192 0 8192");
    gone.write("a.pat", encode_pattern(pattern_every({.length = 100}, 9)));
    const std::string net = gone.write(
        "net.yaml",
        one_link("loss: 9%, forward: {trace: a.trace, delay: 2ms, jitter: 1ms, distribution: a.dist, "
                 "patterns: [{file: [a.pat, a.pat], end: wrap}]}"));
    first = replay_with(read_topology(net), 1, traffic, recording_into(kept.path("."))).frames;
  }
  EXPECT_EQ(kept.names(), (std::set<std::string>{"given-1.pat", "given-1.trace", "topology.yaml",
                                                 "wan.forward.jitter.pat", "wan.forward.loss.pat"}));
  const Topology recorded = read_topology(kept.path("topology.yaml"));
  EXPECT_TRUE(replay_with(recorded, 2, traffic).frames == first);
  EXPECT_EQ(recorded.shaping_at(1).loss.share.fraction, 0.09);
  EXPECT_TRUE(contains(refusal([&] { replay_with(recorded, 2, traffic, recording_into(kept.path("."))); }),
                       "already holds"));
}

}  // namespace
}  // namespace linksmith
