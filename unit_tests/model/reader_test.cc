#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "link/pattern/generators.h"
#include "model/pattern_files/pattern_file.h"
#include "model/topology/lint.h"
#include "model/topology/port_name.h"
#include "model/yaml_format/writers.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;
using enum QueueSize::Unit;

constexpr const char* example = R"(version: 1
seed: 7
cores: [0, 2-3]
memory: 1GiB
eal: [--file-prefix, "a b"]
links:
  wan:
    between: [client, sörver]
    ports: {client: "0000:3b:00.0", sörver: eth2}
    reverse: {rate: 10Mbit, queue: 64KiB}   # before the keys that it overrides
    rate: 100Mbit
    burst: 3000B
    overhead: ethernet
    delay: 20ms
    loss: 0.1%
    forward:
      jitter: 250µs
      jitter_reorders: true
      mtu: 9000
      queue: 1.5 bdp
      exempt: udp port 53
)";

// The message without the folder of the file.
std::string told(const std::string& text) {
  const std::string message = refusal([&] { topology_of(text); });
  return message.substr(std::min(message.find("net.yaml"), message.size()));
}

void expect_example(const Topology& topology) {
  EXPECT_EQ(topology.seed, 7U);
  const DataplaneOptions& options = topology.dataplane;
  EXPECT_TRUE(options.cores && options.cores->value == (std::vector<unsigned>{0, 2, 3}));
  EXPECT_TRUE(options.memory && options.memory->value == gibibyte);
  EXPECT_TRUE(options.eal && options.eal->value == (std::vector<std::string>{"--file-prefix", "a b"}));
  const Link& link = topology.links.at(0);
  const auto& [first_port, second_port] = link.ports;
  EXPECT_TRUE(first_port && first_port->value == "0000:3b:00.0" && second_port &&
              second_port->value == "eth2");
  EXPECT_EQ(LinkDirection(link, 1).name().text(), "wan sörver->client");
  const auto& [forward, reverse] = link.directions;
  EXPECT_EQ(forward.rate, BitRate{100'000'000});
  EXPECT_EQ(reverse.rate, BitRate{10'000'000});
  EXPECT_EQ(LinkDirection(link, 0).queue(), (QueueSize{bytes, 750'000}));
  EXPECT_EQ(LinkDirection(link, 1).queue(), (QueueSize{bytes, 65'536}));
  EXPECT_EQ(forward.jitter, 250us);
  EXPECT_EQ(reverse.jitter, 0us);
  EXPECT_TRUE(forward.jitter_reorders && !reverse.jitter_reorders);
  EXPECT_EQ(forward.mtu, 9000U);
  EXPECT_EQ(forward.exempt.text(), "udp port 53");
  EXPECT_EQ(reverse.burst, 3000U);
  EXPECT_EQ(reverse.overhead, 24);
  EXPECT_EQ(reverse.delay, 20ms);
  EXPECT_EQ(reverse.loss.share.fraction, 0.001);
}

TEST(TopologyFile, EveryKeyIsRead) { expect_example(topology_of(example)); }

TEST(TopologyFile, WhatIsWrittenReadsBackTheSame) {
  expect_example(topology_of(topology_as_yaml(topology_of(example))));
}

TEST(TopologyFile, ReadsAsWindowsSavesIt) {
  expect_example(
      topology_of("\xef\xbb\xbf" + boost::replace_all_copy(std::string(example), "\n", " \r\n") + "\r\n"));
  std::string wide = "\xff\xfe";
  for (const char c : one_link("delay: 5ms")) wide += {c, '\0'};
  EXPECT_EQ(topology_of(wide).links.at(0).directions[0].delay, 5ms);
}

TEST(TopologyFile, QueuesInEveryUnit) {
  const auto queue = [](const std::string& keys) {
    return LinkDirection(topology_of(one_link("rate: 8Mbit, delay: 10ms, " + keys)).links.at(0), 0).queue();
  };
  EXPECT_EQ(queue(""), (QueueSize{packets, 1000}));
  EXPECT_EQ(queue("queue: 100 packets"), (QueueSize{packets, 100}));
  EXPECT_EQ(queue("queue: 100"), (QueueSize{packets, 100}));
  EXPECT_EQ(queue("queue: 3000B"), (QueueSize{bytes, 3000}));
  EXPECT_EQ(queue("queue: 50ms"), (QueueSize{bytes, 50'000}));
  EXPECT_EQ(queue("queue: bdp, reverse: {delay: 30ms}"), (QueueSize{bytes, 40'000}));
}

TEST(TopologyFile, AnchorsAndMergesWork) {
  const Topology topology = topology_of(
      "links:\n  one: &dsl {between: [a, b], rate: 1Mbit, delay: 5ms}\n"
      "  two: {between: [b, c], delay: 9ms, <<: *dsl}\n");
  EXPECT_EQ(topology_as_ltmap(topology),
            "h a\nh b\nh c\n"
            "l a b 1000000 0.0050 0.000000 one droptail\nl b a 1000000 0.0050 0.000000 one droptail\n"
            "l b c 1000000 0.0090 0.000000 two droptail\nl c b 1000000 0.0090 0.000000 two droptail\n"
            "r static\n");
  EXPECT_TRUE(contains(told("links:\n  one: &loop {between: [a, b], <<: *loop}\n"), "circular"));
}

TEST(TopologyFile, PatternsAreFoundBesideIt) {
  const Scratch scratch;
  scratch.write("sub/third.pat", encode_pattern(pattern_at({.length = 10}, {{3, 3}})));
  const Topology topology =
      read_topology(scratch.write("sub/net.yaml", one_link("forward: {patterns: [third.pat]}")));
  EXPECT_EQ(topology.links.at(0).directions[0].patterns.at(0).pattern->last_hit(), 3U);
  EXPECT_TRUE(topology.links.at(0).directions[1].patterns.empty());
  EXPECT_EQ(topology.inputs().size(), 2U);
}

TEST(TopologyFile, UnknownAndRepeatedKeys) {
  EXPECT_EQ(told("links:\n  wan:\n    between: [a, b]\n    dealy: 5ms\n"),
            "net.yaml:4: unknown key 'dealy'; the nearest valid key here is 'delay'");
  EXPECT_EQ(told("links:\n  wan:\n    delay: 1ms\n    between: [a, b]\n    delay: 5ms\n"),
            "net.yaml:5: the key 'delay' is repeated; it is also on line 3");
  EXPECT_TRUE(
      contains(told("link: {}\n"), "net.yaml:1: unknown key 'link'; the nearest valid key here is 'links'"));
  EXPECT_TRUE(
      contains(told(one_link("") + "  wan: {between: [c, d]}\n"), "net.yaml:3: the key 'wan' is repeated"));
  EXPECT_TRUE(contains(told(one_link("forward: {jitter-reorders: true}")), "'jitter_reorders'"));
}

TEST(TopologyFile, BadLinksAreRefusedWithTheirLineAndCause) {
  const std::vector<std::pair<const char*, const char*>> rows{
      {"rate: 100", "rate: '100' has no unit"},
      {"rate: 999bit", "out of range"},
      {"latency: 1ms", "nearest valid key here is 'delay'"},
      {"bandwidth: 1Mbit", "nearest valid key here is 'rate'"},
      {"rate: 400.001Gbit", "out of range"},
      {"delay: 60.001s", "out of range"},
      {"delay: ", "delay: the value is missing"},
      {"delay: [1ms]", "not a list"},
      {"delay:5ms", "a space must follow"},
      {"delay: 0,5ms", "comma"},
      {"queue: 10k", "packets or bytes"},
      {"queue: 1.5", "whole number of packets"},
      {"queue: 5 apples", "unknown unit"},
      {"overhead: atm", "'ethernet'"},
      {"mtu: 10", "out of range"},
      {"jitter_reorders: maybe", "neither true nor false"},
      {"patterns: [absent.pat]", "absent.pat: cannot read it"},
      {"ports: {c: eth1}", "not a node of this link"},
      {"ports: {a: net_memif0,role=server}", "quotes"},
      {R"(ports: {a: "3B:00.0", b: "0000:3b:00.0"})", "used twice"},
      {"ports: {a: \"3b:00\"}", "is not a port"}};
  for (const auto& [keys, cause] : rows) {
    const std::string message = told(one_link(keys));
    EXPECT_TRUE(message.starts_with("net.yaml:2: ")) << keys << " gave " << message;
    EXPECT_TRUE(contains(message, cause));
  }
}

TEST(TopologyFile, BadFilesAreRefusedWithTheirLineAndCause) {
  const std::vector<std::pair<std::string, const char*>> rows{
      {"# nothing\n", ":1: the file is empty"},
      {"seed: 1\n", ":1: there are no links"},
      {"# old\rseed: 1\r", ":1: its lines end in a lone CR"},
      {"links:\n  wan:\u00a0{}\n", ":2: the line has a no-break space"},
      {"```yaml\nlinks:\n", ":1: a Markdown fence"},
      {"{links: {wan: {between: [a, b]}}},\n", ":1: not valid YAML: a stray comma"},
      {"\n\"link\",\"rate\"\n", ":2: not valid YAML: a stray comma"},
      {"links:\n  wan:\n    between:\n      - a\n      -\n\n\n    delay: 1ms\n",
       ":3: between: the value is missing"},
      {"links:\n  - wan\n", ":1: links: expected 'key: value' entries, not a list"},
      {"links:\n\twan: {}\n", ":2: the line is indented with a tab"},
      {"links:\n  wan: {delay: 1ms}\n", ":2: wan: the link needs its two nodes"},
      {"links:\n  wan: {between: [a, a]}\n", ":2: between: a link cannot join 'a' to itself"},
      {"links:\n  wan: {between: [a, b, c]}\n", ":2: between: a link joins exactly two"},
      {"links:\n  wan: {between: [a, ../b]}\n", ":2: '../b' cannot be a name"},
      {"links:\n  wan: {between: [a, s\xf6rver]}\n", ":2: a name here is not UTF-8"},
      {"links:\n  wan: {between: [a, b}\n", ":2: not valid YAML"},
      {"tunnels: {}\nversion: 2\n", ":2: version: this linksmith reads version 1, not 2"},
      {one_link("") + "---\nseed: 1\n", ":4: a second YAML document"}};
  for (const auto& [text, message] : rows) EXPECT_TRUE(contains(told(text), message));
}

TEST(Topology, AFileOfAnotherKindIsNamed) {
  for (const auto& [text, kind] : std::vector<std::pair<std::string, std::string>>{
           {"<?xml version='1.0'?>\n<graphml><graph><node id='a'/></graph></graphml>", "a GraphML graph"},
           {"graph [\n  node [\n    id 0\n  ]\n]\n", "a GML graph"},
           {"name: lab\ntopology:\n  nodes:\n    a: {kind: linux}\n  links: []\n", "a containerlab topology"},
           {R"({"eth0": {"outgoing": {}, "incoming": {}}})", "a tcconfig file"},
           {"from mininet.topo import Topo\nclass Two(Topo):\n  pass\n", "a Mininet script"},
           {R"({"start": {"test_start": {}}, "intervals": []})", "iperf3's output"}})
    EXPECT_TRUE(contains(told(text), "it is " + kind + "; give a linksmith topology"));
  EXPECT_TRUE(contains(told("# as in <graphml>\nlinks: {wan: {dealy: 1ms}}\n"), "unknown key 'dealy'"));
}

TEST(Topology, TheNearestWordIsOfferedOnlyIfItIsNear) {
  EXPECT_TRUE(contains(told(one_link("aqm: cake")), "it has droptail, red, gentle-red, codel, pie"));
  for (const char* keys : {"aqm: cake", "aqm: fq_codel", "colour: red", "loss: 1% often 3", "netem: banana"})
    EXPECT_FALSE(contains(told(one_link(keys)), "nearest")) << keys;
}

TEST(Advice, OfOneKindIsCutShortAndHidesNoOther) {
  std::string text = "links:\n";
  for (int i = 0; i < 30; ++i)
    text += fmt::format("  l{0}: {{between: [a{0}, b{0}], rate: 1Gbit, queue: {1}B}}\n", i, 100 + i);
  const std::vector<std::string> advice =
      lint_warnings(topology_of(text + "  last: {between: [x, y], forward: {delay: 1ms, jitter: 2ms}}\n"));
  ASSERT_EQ(advice.size(), 11U);
  EXPECT_TRUE(advice[9].ends_with("can wait in it (and 50 more like this)"));
  EXPECT_TRUE(contains(advice[10], "the jitter is more than the delay"));
}

TEST(Topology, NamesStayTextInDot) {
  const std::string dot = topology_as_dot(topology_of("links:\n  wan: {between: ['a\"];x\\', b]}\n"));
  EXPECT_TRUE(contains(dot, R"(  "a\"];x\\" -> "b" [label="wan"];)"));
}

TEST(PortName, ANicsOptionsAreTakenOutOfItsDevargs) {
  const PortName name = parse_port_name("3b:00.0/2,speed=25Gbit,tx_pp=500, fec = RS,timestamps=off");
  EXPECT_EQ(name.number, 2U);
  EXPECT_EQ(name.speed, BitRate{25'000'000'000});
  EXPECT_EQ(name.fec, PortName::Fec::reed_solomon);
  EXPECT_FALSE(name.uses_timestamps);
  EXPECT_EQ(name.arguments, "tx_pp=500");
  for (const std::string devargs :
       {"speed=10000", "vectorized=1,vdpa=0", "rx_low_latency=1,safe-mode-support=1"})
    EXPECT_EQ(parse_port_name("3b:00.0," + devargs).arguments, devargs);
  for (const char* const wrong : {"3b:00.0,sped=25Gbit", "3b:00.0,timestamp=off", "3b:00.0,FEC=rs",
                                  "3b:00.0,queues=2", "net_null0,fec=rs"})
    EXPECT_THROW(parse_port_name(wrong), InputError) << wrong;
}

TEST(PortName, FormsAreToldApart) {
  EXPECT_EQ(parse_port_name("3B:00.1,rxq_cqe_comp_en=0").text(), "0000:3b:00.1,rxq_cqe_comp_en=0");
  EXPECT_EQ(parse_port_name("0000:3b:00.1").kind, PortName::Kind::pci);
  EXPECT_EQ(parse_port_name("net_memif0,role=server").kind, PortName::Kind::virtual_device);
  EXPECT_EQ(parse_port_name("eth2.100").kind, PortName::Kind::kernel_interface);
}

}  // namespace
}  // namespace linksmith
