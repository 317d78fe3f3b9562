#include "tools/shrink/reducer.h"

#include <algorithm>

#include "core/draw.h"
#include "support/refusal.h"
#include "support/topologies.h"
#include "tools/shrink/description.h"

namespace linksmith::shrink {
namespace {

ImpairedRun impaired_run_of(const std::string& text, std::uint64_t packets = 1000) {
  const Topology topology = linksmith::topology_of(text);
  return {topology, std::vector(2 * topology.links.size(), packets), std::chrono::milliseconds(30)};
}

// Track 0 loses forward packets, and track 1 reverse ones.
const std::vector<Track>& both_ways() {
  static const ImpairedRun impaired_run = impaired_run_of(one_link("patterns: [{at: 1}]"));
  return impaired_run.tracks();
}

Impairments tenth_of_the_packets(std::uint64_t seed) {
  Impairments lost;
  for (std::size_t track = 0; track < 2; ++track) {
    for (std::uint64_t position = 1; position <= 200; ++position) {
      if (DrawStream(seed, {"lost"}).below(10, 1000 * track + position) == 0)
        lost.push_back({track, position});
    }
  }
  return lost;
}

// Stop and wait, where a loss either way costs one more packet. It fails if blocks 20 and 21 are each lost
// when first sent.
bool stop_and_wait_fails(const Impairments& lost) {
  std::array<std::uint64_t, 2> sent{};
  const auto arrives = [&](std::size_t track) {
    return !std::ranges::binary_search(lost, Impairment{track, ++sent[track]});
  };
  int first_tries_lost = 0;
  for (int block = 1; block <= 21; ++block) {
    bool has_arrived = arrives(0);
    first_tries_lost += block >= 20 && !has_arrived ? 1 : 0;
    while (!has_arrived || !arrives(1)) has_arrived = arrives(0);
  }
  return first_tries_lost == 2;
}

TEST(Shrinking, EndsAtTheSameTwoPacketsAlthoughEveryLossMovesThoseAfterIt) {
  int failing_seeds = 0;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    const Impairments start = tenth_of_the_packets(seed);
    Reducer reducer(both_ways(), stop_and_wait_fails, 3, false);
    ASSERT_EQ(reducer.reduce(start), stop_and_wait_fails(start));
    if (!reducer.smallest()) continue;
    ++failing_seeds;
    EXPECT_EQ(reducer.smallest(), (Impairments{{0, 20}, {0, 22}})) << seed;
    EXPECT_FALSE(reducer.is_flaky());
  }
  EXPECT_GT(failing_seeds, 15);
}

TEST(Shrinking, ATestThatIsWrongOneTimeInTenMisleadsItSeldom) {
  int exact = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Impairments start = tenth_of_the_packets(seed);
    const Impairments cause{start[3], start[9]};
    std::uint64_t runs = 0;
    Reducer reducer(
        both_ways(),
        [&](const Impairments& lost) {
          return std::ranges::includes(lost, cause) != (DrawStream(seed, {"flaky"}).below(10, ++runs) == 0);
        },
        3, false);
    reducer.reduce(start);
    exact += reducer.smallest() == cause ? 1 : 0;
  }
  EXPECT_GE(exact, 70);
}

TEST(Shrinking, AnyPartOfARunIsATopologyThatNeedsNoOtherFile) {
  const ImpairedRun whole = impaired_run_of(
      one_link("delay: 5ms, loss: 3%, forward: {patterns: [{at: 2, length: 3, end: wrap}, {effect: delay, "
               "values: 4=9ms}]}, reverse: {patterns: [{effect: jitter, values: \"2=1ms,4=0ms\"}]}"),
      9);
  EXPECT_EQ(described(whole, whole.all()),
            "forward packets 2, 5 and 8 are lost, and reverse packets 2 and 3 are 1 ms late");
  const Scratch files;
  const Topology saved = read_topology(whole.save({whole.all()[1], whole.all()[3]}, files.path("")));
  EXPECT_EQ(files.names(),
            (std::set<std::string>{"topology.yaml", "wan.forward.loss.pat", "wan.reverse.jitter.pat"}));
  EXPECT_EQ(saved.shaping_at(0).loss.mean(), 0);
  EXPECT_EQ(saved.shaping_at(0).patterns.at(0).effect(), Effect::delay);
  const ImpairedRun again(saved, std::vector<std::uint64_t>{99, 99}, {});
  EXPECT_EQ(described(again, again.all()), "forward packet 5 is lost, and reverse packet 2 is 1 ms late");
}

TEST(Shrinking, AnInputsCopyCanBeReplacedAndTakesNoResultsName) {
  namespace fs = std::filesystem;
  const Scratch files;
  fs::permissions(files.write("account.txt", "1\n2\n"), fs::perms::owner_read);
  const ImpairedRun bare(read_topology(files.write("net.yaml", one_link("trace: account.txt"))), 0);
  const Topology saved = read_topology(bare.save({}, files.path("out")));
  const fs::path copy = saved.inputs().at(1).path;
  EXPECT_EQ(copy.filename(), "account-2.txt");
  EXPECT_EQ(fs::status(copy).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Shrinking, TheAccountSaysWhatIsCountedAndWhere) {
  const ImpairedRun all = impaired_run_of(R"(links:
  one: {between: [a, b], forward: {patterns: [{at: "4,5,7-12"}, {effect: reorder, at: 3, value: 2}]}}
  two:
    between: [b, c]
    forward: {patterns: [{at: "20,99", driven: time}]}
    reverse: {flows: [{match: udp, patterns: [{effect: duplicate, at: 6}]}]})");
  EXPECT_EQ(described(all, all.all()),
            "packets 4, 5 and 7 to 12 from a to b on 'one' are lost, packet 3 from a to b on 'one' is "
            "overtaken by the next 2, the packets of millisecond 20 from b to c on 'two' "
            "are lost, and packet 6 from c to b on 'two' (counting those of the rule 'udp') is duplicated");
}

}  // namespace
}  // namespace linksmith::shrink
