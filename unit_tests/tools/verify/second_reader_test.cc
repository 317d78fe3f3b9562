// The second reader by itself, and beside the first on all the ways there are to write a link.
#include <fmt/format.h>

#include "support/topologies.h"
#include "tools/verify/linkmap/link_map.h"
#include "tools/verify/verifier.h"

namespace linksmith::verify {
namespace {

std::string objections_to(const std::string& text, const std::string& name = "net.yaml") {
  std::string all;
  const Expectation expectation(read_topology(Scratch().write(name, text)));
  for (const Check& check : expectation.reader_checks())
    all += check.path.text() + ": " + check.reason + '\n';
  return all;
}

TEST(SecondReader, GivesEachLegItsShare) {
  const std::vector<linkmap::MapDirection> ways = linkmap::read_yaml(
      "lans: {lan: {members: [a], rate: 2MB/s, delay: 3ms, loss: 19%, down: {rate: 1Kibit}}}");
  ASSERT_EQ(ways.size(), 2U);
  EXPECT_EQ(ways[0].from + ways[0].to, "alan");
  EXPECT_EQ(ways[0].rate, 16e6);
  EXPECT_EQ(ways[1].rate, 1024);
  EXPECT_DOUBLE_EQ(ways[1].delay, 1.5e-3);
  EXPECT_NEAR(ways[1].loss.value_or(0), 0.1, 1e-15);
}

TEST(SecondReader, KnowsEveryUnit) {
  for (const std::string prefix : {"k", "K", "M", "m", "G", "Ki", "Mi", "kilo", "Mega", " giga"}) {
    for (const std::string unit :
         {"", "bit", "bits", "b", "bps", "b/s", "Bit/s", "bit/sec", "B", "B/s", "Bps", "byte", "Bytes/s"})
      EXPECT_EQ(objections_to(one_link(fmt::format("rate: 2{}{}", prefix, unit))), "");
  }
  for (const std::string time :
       {"7ns", "7 nsec", "7nanoseconds", "7us", "7\u00b5s", "7\u03bcs", "7 microsecond", "+.5ms", "7\u00a0MS",
        "7msecs", "1.5e-3s", "7 seconds", "0.5min", "1 minute", "0.001h", "0", "off", "default"})
    EXPECT_EQ(objections_to(one_link("delay: " + time)), "");
  for (const std::string loss : {"0.1%", "3 percent", "100%", "none", "1% burst 4", "'p 1% r 25%'",
                                 "{mean: 2%}", "1% correlation 25%"})
    EXPECT_EQ(objections_to(one_link("loss: " + loss)), "");
}

TEST(SecondReader, FollowsMergesLevelsAndNetem) {
  EXPECT_EQ(
      objections_to("\ufefflinks:\r\n"
                    "  one: &one {between: [a, b], rate: 1Mbit, delay: 1ms, reverse: {rate: unlimited}}\r\n"
                    "  two: &two {between: [a, c], loss: 1%, delay: 2ms}\r\n"
                    "  three: {<<: [*two, *one], between: [b, c], forward: {<<: {loss: 2%}, delay: 0}}\r\n"
                    "  four: {between: [c, d], netem: delay 5ms 1ms loss 2 rate 1mbps, forward: {netem: "
                    "[lat, 1ms]}}\r\n"
                    "  five: {between: [d, e], netem: tc qdisc add dev d root netem limit 9 loss random 1% "
                    "25% rate 8kibit}\r\n"
                    "lans:\r\n"
                    "  lan: {rate: 1G, delay: 3ms, loss: 1%, up: {loss: 0}, members: [a, {b: {delay: 1ms, "
                    "down: {rate: 1M}}}]}\r\n"
                    "  more: {netem: delay 4ms loss 2%, members: {a: , c: {netem: rate 5mbit}}}\r\n"
                    "  last: {loss: 1% burst 3, members: e}\r\n"),
      "");
}

TEST(SecondReader, RunsAnNsScriptByItself) {
  EXPECT_EQ(objections_to(
                "\ufeffsource tb_compat.tcl\r\nset ns [new Simulator]\r\n"
                "proc grow {i} { global n ns; set n($i,x) [$ns node]; tb-set-node-os $n($i,x) X }\n"
                "for {set i 0} {$i < 4} {incr i} { grow $i; lappend all $n($i,x) }\n"
                "puts hello\nset switch [ns \\ \r\n node]\nset last [set r [$ns node]]\nset lan$last [$ns "
                "make-lan \"$r "
                "$switch\" 1Mb 0]\n"
                "set lan [$ns make-lan \"$all $switch [$ns node]\" [expr {max(1, 2) + rand()}]Mb 10ms]\n"
                "tb-set-lan-loss $lan 0.1\ntb-set-node-lan-params $n(0,x) $lan 3ms 64kb 0.2\n"
                "tb-set-node-lan-delay $n(1,x) $lan 0.004\ntb-set-node-lan-bandwidth $n(1,x) $lan 1.5Gbps\n"
                "tb-set-node-lan-loss $switch $lan 0.3\ntb-set-lan-simplex-params $lan $n(2,x) 1ms 1Mb 0 2ms "
                "* 0.5\n"
                "$ns duplex-link $n(0,x) $n(1,x) ~ 5us DropTail\ntb-set-link-loss $n(1,x) $n(0,x) 0.25\n"
                "set l\u00e9 [$ns duplex-link $n(2,x) $n(3,x) 100000 1s RED]\nset same ${l\u00e9}\n"
                "tb-set-link-loss $same 0.5\ntb-set-link-simplex-params $same $n(3,x) 7ms 9Mb 0.01\n"
                "[[$ns link $n(2,x) $n(3,x)] queue] set limit_ 9\n$ns at 1 \"$same down\"\n$ns run\n"
                "$ns duplex-link $n(0,x) $n(3,x) 1Mb 0 DropTail\n",
                "net.ns"),
            "");
}

TEST(SecondReader, FindsALinkThatOnlyOneOfThemHas) {
  Topology topology = topology_of("links: {wan: {between: [a, b]}}");
  topology.links[0].nodes[1] = "c";
  const Expectation expectation(topology);
  EXPECT_FALSE(expectation.readers_agree());
  EXPECT_EQ(expectation.reader_checks().size(), 4U);
}

}  // namespace
}  // namespace linksmith::verify
