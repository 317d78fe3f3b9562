#include <boost/algorithm/string/replace.hpp>

#include "model/topology/layout.h"
#include "model/yaml_format/writers.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

// It takes four lines.
constexpr std::string_view ns_head =
    "source tb_compat.tcl\nset ns [new Simulator]\nset a [$ns node]\nset b [$ns node]\n";
constexpr std::string_view ns_link = "set l [$ns duplex-link $a $b 1Mb 10ms DropTail]\n";

Topology script_of(const std::string& body) {
  return read_topology(Scratch().write("x.ns", std::string(ns_head) + body));
}
std::string yaml_of_script(const std::string& body) { return topology_as_yaml(script_of(body)); }
std::string script_refusal(const std::string& body) {
  return refusal([&] { script_of(body); });
}

TEST(NsScripts, GiveTheMapThatTheLegsComeTo) {
  const Topology topology = script_of(R"(
proc make {name} { global ns; uplevel #0 "set $name \[$ns node\]" }
make c
for {set i 0} {$i < 1} {incr i} { set switch [set n($i) [$ns node]] }
set lan [ns make-lan "a $c $n(0) " [expr {max(5, 10) * 1e6}] 0.02]
tb-set-lan-loss $lan 0.19
tb-set-node-lan-params $c $lan 1ms 2Mb 0
tb-set-lan-simplex-params lan n-0 2ms * 0.5 4ms 64kbps 0
$ns duplex-link $a $b 1.5Gb 250us GRED
tb-set-link-loss $a $b 0.1
set wan [$ns duplex-link $b $c ~ 0 DropTail]
tb-set-link-simplex-params $wan $c 300ms 20Mb 0.4
set idle [$ns node]
$ns rtproto Session
$ns run)");
  const std::string map = topology_as_ltmap(topology);
  EXPECT_EQ(
      map,
      "h a\nh b\nh c\nh n-0\nh idle\n"
      "l a b 1500000000 0.0003 0.100000 tblink-l6 gred\nl b a 1500000000 0.0003 0.100000 tblink-l6 gred\n"
      "l b c 0 0.0000 0.000000 wan droptail\nl c b 20000000 0.3000 0.400000 wan droptail\n"
      "l a c 2000000 0.0110 0.100000 lan droptail\nl a n-0 64000 0.0140 0.100000 lan droptail\n"
      "l c a 2000000 0.0110 0.100000 lan droptail\nl c n-0 64000 0.0050 0.000000 lan droptail\n"
      "l n-0 a 10000000 0.0120 0.550000 lan droptail\nl n-0 c 2000000 0.0030 0.500000 lan droptail\nr "
      "ospf\n");
  EXPECT_EQ(topology_as_ltmap(topology_of(topology_as_yaml(topology))), map);
  EXPECT_TRUE(topology.notes.empty());
}

TEST(NsScripts, HaveQueuesEventsAndSources) {
  const std::string yaml = yaml_of_script(R"(set l [$ns duplex-link $a $b 1Mb 0ms RED]
set q [[$ns link $b $a] queue]
$q set thresh_ 20
$q set maxthresh_ [expr {2 * [$q set thresh_]}]
$q set linterm_ 4
set udp [new Agent/UDP]; set sink [new Agent/Null]; set cbr [new Application/Traffic/CBR]
$ns attach-agent $a $udp; $ns attach-agent $b $sink; $ns connect $udp $sink
$cbr attach-agent $udp
$cbr set packetSize_ 500; $cbr set rate_ 1Mb
$ns at 2m "$q set gentle_ 1"
$ns at 1.5 "$q set limit_ 70; $cbr start"
$ns at 3 {$l bandwidth 2Mb duplex}
$ns at 4 "$cbr set packetSize_ 250"
set line [$ns event-timeline]
$line at 2s "[$ns event-group $l] plr 0.05"
set steps [$ns event-sequence {
  $line run
  $l down
}]
$ns at 10 "$steps start")");
  for (const char* const part :
       {"forward: {rate: 1Mbit, queue: 50 packets, aqm: red min 5 max 15 probability 10% weight 0.002}",
        "reverse: {rate: 1Mbit, queue: 50 packets, aqm: red min 20 max 40 probability 25% weight 0.002}",
        "cbr: {from: a, to: b, protocol: udp, size: 500, interval: 4ms, state: off}",
        "{at: 1.5s, traffic: cbr, state: on}", "{at: 4s, traffic: cbr, set: {size: 250, interval: 2ms}}",
        "{at: 3s, link: l, set: {rate: 2Mbit}}",
        "{at: 12s, link: l, set: {loss: 5%}}\n  - {at: 12s, link: l, set: {state: down}}",
        "{at: 120s, link: l, direction: reverse, set: {queue: 70 packets, aqm: gentle-red min 20 max 40",
        "routing: none"})
    EXPECT_TRUE(contains(yaml, part));
}

TEST(NsScripts, HaveAddressesAndRoutes) {
  const Topology topology = script_of(std::string(ns_link) + R"(set c [$ns node]
set lan [$ns make-lan [list $b $c] 1Mb 0]
tb-add-ip-alias-lan $c $lan 192.168.1.6
tb-set-ip $c 192.168.1.1
tb-set-netmask $lan 255.255.255.248
tb-set-ip-interface $b $a 172.16.0.9
tb-request-ip-alias-link $a $l 1
$a add-route $lan $b
$ns cost $a $b 5
$ns rtproto Manual)");
  const Layout layout = lay_out(topology);
  std::vector<std::vector<std::string>> found;
  std::ranges::transform(layout.attachments, std::back_inserter(found), &Attachment::address_texts);
  EXPECT_EQ(found, (decltype(found){{"172.16.0.2/24", "172.16.0.3/24"},
                                    {"172.16.0.9/24"},
                                    {"192.168.1.2/29"},
                                    {"192.168.1.1/29", "192.168.1.6/29"}}));
  EXPECT_EQ(layout.hosts[0].given_routes,
            (std::vector<IpRoute>{{parse_prefix("192.168.1.0/29"), 0, ip_address_in("172.16.0.9")}}));
  EXPECT_EQ(topology.links[0].costs[0], 5U);
}

TEST(NsScripts, ListWhatTheyIgnoreApartFromWhatTheNetworkLacks) {
  const Topology topology =
      script_of(std::string(ns_link) + R"(tb-set-node-os $a X; tb-set-hardware $a pc; tb-set-node-os $b X
tb-set-node-startcmd $a "rm -rf /"
set p [$a program-agent -command halt]
$ns at 1 "$p start"
$l trace
$ns frobnicate
puts hello
$l set bandwidth_ 1Mb
Queue set limit_ 7
$ns run)");
  ASSERT_EQ(topology.notes.size(), 1U);
  EXPECT_TRUE(contains(topology.notes[0],
                       "program-agent, puts, tb-set-hardware, tb-set-node-os, tb-set-node-startcmd, the "
                       "event 'start', trace"));
  EXPECT_TRUE(contains(topology.unsupported_features.at(0), "bandwidth_ (line 13), frobnicate (line 11)"));
  EXPECT_TRUE(topology.node_settings.empty());
}

TEST(NsScripts, DrawTheSameEachTime) {
  // Park and Miller's generator, from 1, gives 16807 and then 282475249 of 2147483647.
  EXPECT_TRUE(contains(yaml_of_script("$ns duplex-link $a $b 1Mb [expr {int(1000 * rand())}]ms DropTail"),
                       "delay: 131ms"));
}

TEST(NsScripts, ReadTheSameAsWindowsSavesThem) {
  const std::string body = "set l [$ns duplex-link $a $b \\\n  1Mb 10ms DropTail]\n";
  const std::string saved =
      "\xef\xbb\xbf" + boost::replace_all_copy(std::string(ns_head) + body, "\n", "\r\n");
  EXPECT_EQ(topology_as_yaml(read_topology(Scratch().write("X.TCL", saved))), yaml_of_script(body));
}

TEST(NsScripts, PassOverTrailingBlanksAndNameTclsTraps) {
  EXPECT_EQ(yaml_of_script("set l [$ns duplex-link $a $b \\ \t\r\n  1Mb 10ms DropTail]  \n"),
            yaml_of_script("set l [$ns duplex-link $a $b 1Mb 10ms DropTail]\n"));
  const std::string link = "set l [$ns duplex-link $a $b 1Mb 10ms DropTail]";
  EXPECT_TRUE(contains(script_refusal(link + " # slow"), "starts with ';#'"));
  EXPECT_TRUE(contains(script_refusal(link + "\ntb-set-link-loss $l 0.01 # some"), "starts with ';#'"));
  EXPECT_FALSE(contains(script_refusal(link + "\ntb-set-link-loss $l 7 ;# some"), "in Tcl"));
  EXPECT_TRUE(contains(script_refusal("set Zürich [$ns node]\n$ns duplex-link $a $Zürich 1Mb 0 DropTail"),
                       "needs braces"));
}

TEST(NsScripts, ErrorsGiveTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"foreach i {1 2} {\n  if {$i == 2} {\n    $ns duplex-link $a $c 1Mb 0 DropTail\n  }\n}",
       ":8: can't read \"c\""},
      {"proc f {} {\n  set x 1\n  set y [expr {$x / 0}]\n}\nf", ":8: divide by zero"},
      {"proc f {ns} {\n\n  $ns make-lan {a c} 1Mb 0\n}\nf $ns", ":8: there is no node 'c'"},
      {"\n$ns duplex-link $a $a 1Mb 0 DropTail", ":7: a link cannot join 'a' to itself"},
      {"$ns duplex-link $a $b 1Mb 0", ":6: 'duplex-link' takes NODE NODE BANDWIDTH DELAY QUEUE"},
      {"$ns duplex-link $a $b 1MB 0 DropTail", ":6: '1MB' is in bytes"},
      {"$ns duplex-link $a $b 1Mb 100 DropTail", "a bare number is seconds"},
      {"set a [$ns node]", ":6: the name 'a' is already that of the object made at"},
      {"tb-set-link-los $l 0.1",
       ":6: there is no command 'tb-set-link-los'; the nearest is 'tb-set-link-loss'"},
      {"tb-set-node-lan-dealy $a $l 1ms", ":6: there is no command"},
      {"tb-set-link-loss $l 5", ":6: '5' is not a loss"},
      {"tb-set-ip $a 10.0.0.1\ntb-set-ip $b 10.0.0.1", ":7: the address 10.0.0.1 is given twice"},
      {"$ns at 1 \"$l dwon\"", ":6: a link has no event 'dwon'"},
      {"\n$ns at 1 \"k down\"", ":7: the event 'k down' does not begin with"},
      {"set t [$ns event-timeline]\n$t at 1 \"$t start\"\n$ns at 0 \"$t start\"",
       ":7: timelines, sequences or groups start each other"},
      {"set cbr [new Application/Traffic/CBR]", ":6: 'cbr' sends nowhere"},
      {"if {1} {\n", ":6: missing close-brace"},
  };
  for (const auto& [body, message] : cases)
    EXPECT_TRUE(contains(script_refusal(std::string(ns_link) + body), message));
}

TEST(NsScripts, CannotReachOutside) {
  const Scratch scratch;
  const std::string path = '{' + scratch.path("made") + '}';
  for (const std::string& body :
       {"exec touch " + path, "open " + path + " w", "file mkdir " + path, std::string("socket -server x 0"),
        std::string("glob /*"), std::string("load libc.so.6")})
    EXPECT_TRUE(contains(script_refusal(body),
                         "is not allowed: a script cannot run a program, touch a file or open a socket"));
  EXPECT_TRUE(contains(script_refusal("source /etc/hostname"), ":5: a script cannot read other files"));
  for (const std::string& body :
       {"interp invokehidden {} open " + path + " w", "interp create c; c eval {open " + path + " w}",
        "::tcl::file::mkdir " + path})
    EXPECT_TRUE(contains(script_refusal(body), "x.ns:5: "));
  EXPECT_TRUE(scratch.names().empty());
  EXPECT_TRUE(contains(script_refusal("error <[::tcl::clock::getenv PATH]>"), ":5: <>"));
}

TEST(NsScripts, HaveLimits) {
  EXPECT_TRUE(
      contains(script_refusal("\nwhile 1 { catch { while 1 {} } }"), ":6: the script ran for over 5 s"));
  EXPECT_TRUE(contains(script_refusal("proc f {} { f }\nf"), "too many nested evaluations"));
  EXPECT_TRUE(contains(script_refusal("set lan [$ns make-lan [lmap i [lrepeat 100 x] {$ns node}] 1Mb 0]\n"
                                      "foreach i [lrepeat 1001 x] { $ns at 1 \"$lan down\" }"),
                       ":6: with this one, the events and triggers are over the limit of 200000 changes"));
#ifndef __SANITIZE_ADDRESS__  // its allocator ends the process itself
  EXPECT_TRUE(contains(script_refusal("set s x\nwhile 1 { append s $s }"),
                       ":4: here or further on, the script needs over 256"));
#endif
}

TEST(NsScripts, ApplyLinkFailuresAndTheQueuesDefaults) {
  const std::string link(ns_link);
  const std::string script =
      "Queue set limit_ 7\n" + link + "$ns rtmodel-at 1.5 down $a $b\n$ns rtmodel-at 2 up $b $a\n$ns run";
  const std::string yaml = yaml_of_script(script);
  for (const std::string way : {"forward", "reverse"}) {
    EXPECT_TRUE(contains(yaml, way + ": {rate: 1Mbit, queue: 7 packets"));
    EXPECT_TRUE(contains(yaml, "{at: 1.5s, link: l, direction: " + way + ", set: {state: down}}"));
    EXPECT_TRUE(contains(yaml, "{at: 2s, link: l, direction: " + way + ", set: {state: up}}"));
  }
  EXPECT_TRUE(script_of(script).unsupported_features.empty());
}

TEST(NsScripts, OnlyWhatReportsIsHarmlessAndTheRestIsKeptInWrittenFiles) {
  const auto script = [](const std::string& more) {
    return script_of(std::string(ns_link) + more + "\n$ns run");
  };
  EXPECT_TRUE(
      script("proc finish {} {global ns; $ns flush-trace\nexec nam out.nam &\nexit 0}\n$ns at 9 finish")
          .unsupported_features.empty());
  for (const char* more :
       {"new Application/Traffic/Trace", "$ns at 1 \"$b reboot\"", "$ns at 1 {exec tc qdisc}",
        "proc stop {} {global l; $l down; exit 0}\n$ns at 1 stop"}) {
    const Topology topology = script(more);
    EXPECT_EQ(topology.unsupported_features.size(), 1U) << more;
    EXPECT_EQ(topology_of(topology_as_yaml(topology)).unsupported_features, topology.unsupported_features);
  }
}

}  // namespace
}  // namespace linksmith
