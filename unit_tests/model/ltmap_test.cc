#include "model/yaml_format/writers.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

TEST(Ltmap, ReadsBackAsTheSameMap) {
  const std::string map =
      topology_as_ltmap(topology_of("links: {wan: {between: [a, x], rate: 2Mbit, reverse: {delay: 7ms, loss: "
                                    "3%}}}\nnodes: {far: {alone: true}}\n"
                                    "lans: {lan: {rate: 10Mbit, delay: 4ms, members: {a: {}, b: {up: {rate: "
                                    "1Mbit, loss: 10%}}, c: {delay: 9ms, rate: 0}, d: {rate: 0}}}}"));
  EXPECT_EQ(topology_as_ltmap(topology_of(map)), map);
  EXPECT_EQ(topology_as_ltmap(topology_of("\ufeff# saved by hand\r\n\r\n" + map)), map);
}

TEST(Ltmap, IsNotWrittenWithANameThatWouldBeAComment) {
  for (const char* const links :
       {"links: {wan: {between: [a, rack#1]}}", "links: {wan#1: {between: [a, b]}}"})
    EXPECT_TRUE(
        contains(refusal([&] { topology_as_ltmap(topology_of(links)); }), "#1', since '#' starts a comment"));
}

TEST(Ltmap, NamesTheLineThatCannotBe) {
  const auto told = [](const std::string& text) { return refusal([&] { topology_of(text); }); };
  EXPECT_TRUE(contains(told("h a\nl a b 1000\n"), "net.yaml:2: a line of a link map is"));
  EXPECT_TRUE(contains(told("l a b 1000 0 0 wan\n"), "net.yaml:1: 'wan' has no line from b to a"));
  EXPECT_TRUE(contains(told("l a b 1000 0 0\nl a b 1000 0 0\n"), "net.yaml:2: this pair is also at"));
  EXPECT_TRUE(contains(told("l a b 1000 0 7 wan\n"), "net.yaml:1: '7' is not a loss"));
  EXPECT_TRUE(contains(told("l a b 1000 0 0\nl b c 1000 0 0\nl c a 1000 0 0\n"),
                       "net.yaml:3: c, a and b could be on one LAN"));
  EXPECT_TRUE(contains(told("l a b 1000 0.1 0 lan\nl b a 1000 0 0 lan\nl a c 1000 0 0 lan\nl c a 1000 0 0 "
                            "lan\nl b c 1000 0 0 lan\nl c b 1000 0 0 lan\n"),
                       "does not fit the others of 'lan'"));
}

}  // namespace
}  // namespace linksmith
