// What is just past a limit is refused, with the place and the figure. perf/limits.py measures how soon.

#include <fmt/format.h>

#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

std::string said_of(const std::string& text) {
  return refusal([&] { topology_of(text); });
}

// The format gets the numbers from 1.
std::string numbered_lines(std::size_t count, const std::string& format) {
  std::string text;
  for (std::size_t number = 1; number <= count; ++number) text += fmt::format(fmt::runtime(format), number);
  return text;
}

std::string lan_of(std::size_t members, const std::string& keys = "") {
  return fmt::format("lans: {{lan: {{{}members: [{}]}}}}\n", keys, numbered_lines(members, "n{},"));
}

TEST(Limits, AFileIsRefusedByItsSizeBeforeItIsRead) {
  const Scratch files;
  std::filesystem::resize_file(files.write("net.yaml", ""), 16 * mebibyte + 1);
  EXPECT_TRUE(contains(refusal([&] { read_topology(files.path("net.yaml")); }), "limit of 16"));
  EXPECT_TRUE(contains(refusal([] { read_topology("/dev/zero"); }), "limit of 16"));
}

TEST(Limits, Nesting) {
  const auto nested = [](std::size_t levels) {
    return "\neal: " + std::string(levels - 1, '[') + std::string(levels - 1, ']');
  };
  EXPECT_TRUE(contains(said_of(nested(64)), ":2: eal: expected one value"));
  EXPECT_TRUE(contains(said_of(nested(65)), ":2: by here, the file is over the limit of 64 levels"));
  EXPECT_TRUE(contains(said_of(std::string(100'000, '[')), "64 levels"));
  std::string merges = "- &m0 {a: 1}\n";
  for (int i = 1; i < 100; ++i) merges += fmt::format("- &m{} {{<<: *m{}}}\n", i, i - 1);
  EXPECT_TRUE(contains(said_of(merges),
                       ":64: by here, the file is over the limit of 64 levels of nesting, with its aliases"));
}

TEST(Limits, AliasesCountAsWhatTheyName) {
  std::string tenfold = "- &a0 [x]\n";
  for (int i = 1; i < 30; ++i)
    tenfold += fmt::format("- &a{} [{}]\n", i, numbered_lines(10, fmt::format("*a{},", i - 1)));
  // The n-th line comes to about 2.1 x 10^(n - 1) values.
  EXPECT_TRUE(
      contains(said_of(tenfold), ":7: by here, the file is over the limit of 1000000 keys and values"));
  EXPECT_TRUE(contains(said_of("- &a " + std::string(100'000, 'x') + '\n' + numbered_lines(700, "- *a\n")),
                       ":672: by here, the file is over the limit of 64"));
  EXPECT_TRUE(contains(said_of("links: &all\n  wan: *all\n"), ":2: the alias is circular"));
}

TEST(Limits, WordsAreCountedBeforeAnyIsParsed) {
  EXPECT_TRUE(contains(said_of(std::string("[").append(2'500'000, ',')),
                       ":1: by here, the file is over the limit of 2500000"));
}

TEST(Limits, LinksNodesAndNames) {
  EXPECT_TRUE(contains(said_of(lan_of(50'001)), ":1: the topology is over the limit of 50000 links"));
  EXPECT_TRUE(contains(said_of(numbered_lines(100'001, "h n{}\n")), "over the limit of 100000 nodes"));
  const auto named = [](std::size_t size) {
    return "links: {wan: {between: [a, " + std::string(size, 'b') + "]}}";
  };
  EXPECT_EQ(said_of(named(255)), "(accepted)");
  EXPECT_TRUE(contains(said_of(named(256)), "255"));
}

TEST(Limits, AChangeCountsForEachDirection) {
  const auto flapping = [](std::size_t events) {
    return lan_of(500) + "events:\n" + numbered_lines(events, "- {{at: {}s, link: lan, state: down}}\n");
  };
  EXPECT_EQ(said_of(flapping(200)), "(accepted)");
  EXPECT_TRUE(contains(said_of(flapping(201)),
                       ":203: with this one, the events and triggers are over the limit of 200000"));
}

TEST(Limits, PatternsThatATopologyMakes) {
  EXPECT_TRUE(contains(said_of(one_link("patterns: {at: 1-10000001}")), "10000000 hits"));
  // Each of these directions would draw 2 MB of its own.
  const std::string drawn = "patterns: {exact: 50%, length: 2000000}, ";
  EXPECT_TRUE(
      contains(said_of(lan_of(200, "up: {" + drawn + "}, ")), "links can share a pattern that is in a file"));
  const auto bursts = [](const std::string& length) {
    return "patterns: {gilbert_elliott: p 0.1% r 50%, length: " + length + "}, ";
  };
  EXPECT_TRUE(contains(said_of(one_link(bursts("300000001"))), ":2: by here, the inline patterns of bursts"));
  EXPECT_TRUE(contains(said_of(lan_of(300, "up: {" + bursts("1000000") + "}, ")), "300000000 positions"));
  const Topology shared = topology_of("links: {a: &a {between: [a, b], patterns: {at: 3}}, b: *a}");
  EXPECT_EQ(shared.shaping_at(0).patterns[0].pattern, shared.shaping_at(3).patterns[0].pattern);
}

TEST(Limits, Filters) {
  const auto filtered = [](std::size_t size) {
    return one_link("exempt: 'not" + std::string(size - 6, ' ') + "tcp'");
  };
  EXPECT_EQ(said_of(filtered(2048)), "(accepted)");
  EXPECT_TRUE(contains(said_of(filtered(2049)), ":2: exempt: the filter is over the limit of 2048 bytes"));
}

}  // namespace
}  // namespace linksmith
