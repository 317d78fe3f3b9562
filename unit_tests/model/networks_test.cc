// LANs, nodes, addresses and events in YAML.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/topology/layout.h"
#include "model/topology/targets.h"
#include "model/yaml_format/writers.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

std::string addresses_in(const std::string& text) {
  const Topology topology = topology_of(text);
  const Layout layout = lay_out(topology);
  std::string all;
  for (const Attachment& each : layout.attachments)
    all += fmt::format("{} {} {}\n", layout.hosts[each.node].name, each.name,
                       fmt::join(each.address_texts(), " "));
  return all;
}

TEST(Lans, ShareTheirKeysBetweenTheLegs) {
  const Topology topology = topology_of(R"(lans:
  office:
    members: [a, {b: {delay: 3ms, up: {rate: 1Mbit}}}]
    rate: 1Gbit
    delay: 10ms
    loss: 19%
    duplicate: 1%
    down: {queue: bdp})");
  ASSERT_EQ(topology.links.size(), 2U);
  EXPECT_EQ(shaping_as_yaml(topology.shaping_at(0)), "{rate: 1Gbit, delay: 5ms, loss: 10%, duplicate: 1%}");
  EXPECT_EQ(shaping_as_yaml(topology.shaping_at(1)), "{rate: 1Gbit, queue: bdp, delay: 5ms, loss: 10%}");
  EXPECT_EQ(topology.directions()[1].bdp(), 2'500'000U);
  EXPECT_EQ(topology_as_ltmap(topology),
            "h a\nh b\nl a b 1000000000 0.0080 0.190000 office droptail\nl b a 1000000 0.0080 0.190000 "
            "office droptail\nr static\n");
}

TEST(Lans, AChangeIsHalvedOnlyForTheWholeLan) {
  const Topology topology = topology_of("lans: {l: {members: [a, b]}}");
  const auto delays = [&](const std::string& name, Action::Sides sides) {
    std::map<std::uint32_t, Duration> found;
    for (const Target& target : Targets(topology).of({{}, name, sides, {{.delay = 8ms}}}))
      found[target.direction] = target.change.values.delay;
    return found;
  };
  using Delays = std::map<std::uint32_t, Duration>;
  EXPECT_EQ(delays("l", Action::Sides::both), (Delays{{0, 4ms}, {1, 4ms}, {2, 4ms}, {3, 4ms}}));
  EXPECT_EQ(delays("l", Action::Sides::reverse), (Delays{{1, 8ms}, {3, 8ms}}));
  EXPECT_EQ(delays("l/b", Action::Sides::both), (Delays{{2, 8ms}, {3, 8ms}}));
}

TEST(Addresses, AreAssignedAroundThoseThatAreGiven) {
  EXPECT_EQ(addresses_in(R"(lans: {l: {members: [a, b, c], subnet: /29}}
links:
  one: {between: [a, b]}
  two: {between: [b, c], subnet: [10.1.2.0/30, "fd00:9::/64"]}
  three: {between: [c, d]}
nodes:
  d: {address: [10.1.1.2, auto]})"),
            "a eth0 10.1.3.2/24 fd00:1:1::2/64\nb eth0 10.1.3.3/24 fd00:1:1::3/64\n"
            "b eth1 10.1.2.2/30 fd00:9::2/64\nc eth0 10.1.2.1/30 fd00:9::3/64\n"
            "c eth1 10.1.1.3/24 fd00:1:2::2/64\nd eth0 10.1.1.2/24 10.1.1.4/24 fd00:1:2::3/64\n"
            "a eth1 10.1.4.2/29 fd00:1:3::2/64\nb eth2 10.1.4.3/29 fd00:1:3::3/64\nc eth2 10.1.4.4/29 "
            "fd00:1:3::4/64\n");
}

TEST(Addresses, ALargeLanGetsALargerSubnet) {
  std::string members = "n0";
  for (int i = 1; i < 300; ++i) members += fmt::format(", n{}", i);
  EXPECT_TRUE(contains(addresses_in("lans: {l: {members: [" + members + "]}}"), "n299 eth0 10.1.3.45/23\n"));
}

TEST(Networks, WriteBackAsTheSame) {
  const Topology topology = topology_of(R"(ipv6: true
routing: manual
links:
  wan: {between: [gw, "y:z"], ports: {"y:z": eth7}, vlan: 5, cost: {gw: 4}, subnet: /30}
lans:
  same: {members: [a, "null", gw], rate: 1Gbit, delay: 1ms}
  mixed: {members: {a: {up: {loss: 1%}}, b: }, subnet: 192.168.0.0/24}
nodes:
  gw: {nat: wan, addresses: {same: [auto, 10.9.0.1/16]}, sysctls: {net.ipv4.tcp_rmem: [1, 2, 3]}, gro: false}
  b: {start: "sleep 'a b'", ready: {port: 80, output: "up: now", command: ["true"], timeout: 2s}, routes: {to: gw, via: a}}
  hermit: {alone: true}
traffic:
  t: {from: a, to: b, rate: 8Mbit, size: 500, protocol: tcp, state: off}
events:
  - {at: 2s, traffic: t, state: on, set: {rate: 4Mbit}}
  - {at: 1s, link: mixed/a, direction: down, set: {queue: off, mtu: 0}}
  - {at: 3s, rewind: true})");
  const std::string written = topology_as_yaml(topology);
  EXPECT_EQ(topology_as_yaml(topology_of(written)), written);
  EXPECT_EQ(addresses_in(written).substr(0, 54), "gw eth0 10.1.1.2/30 fd00:1:1::2/64\ny:z eth0 10.1.1.1/3");
  for (const char* const part :
       {"vlan: {y:z: 5}", "cost: {gw: 4}", "nat: wan", "net.ipv4.tcp_rmem: 1 2 3", "start: [sleep, a b]",
        "routing: manual", "gro: false", "{to: gw, via: a}", "alone: true",
        "protocol: tcp, size: 500, interval: 500us, state: off", "timeout: 2s",
        "{at: 1s, link: mixed/a, direction: reverse, set: {queue: default, mtu: default}}",
        "{at: 2s, traffic: t, state: on, set: {interval: 1ms}}", "{at: 3s, rewind: true}"})
    EXPECT_TRUE(contains(written, part));
}

TEST(Networks, BadOnesAreRefusedWithTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"lans:\n  l: {members: [a, c,\n    a]}", ":5: 'a' is a member of 'l' twice"},
      {"lans:\n  wan: {members: [a, c]}", ":4: the name 'wan' is already that of the link at"},
      {"lans:\n  b: {members: [a, c]}", ":2: 'b' is the name of a LAN"},
      {"lans:\n  l: {members: [aa, cc], ports: {ac: eth1}}",
       ":4: ports: there is no member 'ac'; the nearest is 'aa'"},
      {"lans:\n  l: {rate: 1Mbit}", ":4: l: the LAN needs its members"},
      {"nodes:\n  bb: {}", ":4: there is no node 'bb'; the nearest is 'b'"},
      {"nodes:\n  a: {address: 10.0.0.1}\n  b: {address: 10.0.0.1/24}",
       ":5: the address 10.0.0.1 is given twice; it is also at"},
      {"nodes:\n  a: {address: 10.0.0.255/24}", ":4: the address 10.0.0.255 stands for all of 10.0.0.0/24"},
      {"nodes:\n  a: {address: 127.0.0.2}", ":4: the address 127.0.0.2 is not one that a host can have"},
      {"nodes:\n  a: {address: 10.0.0.256}", ":4: address: '10.0.0.256' is not an IP address"},
      {"nodes:\n  a: {address: 10.0.0.1/33}", "must be a number up to 32"},
      {"nodes:\n  a: {addresses: {lan: 10.0.0.1}}", ":4: 'lan' is not a link or LAN of the node"},
      {"nodes:\n  a: {nat: true}",
       ":4: nat: 'true' is not a link or LAN of the node: 'a' is on wan; name one of these, as in 'nat: "
       "wan'"},
      {"nodes:\n  a: {routes: [{to: b, via: 10.7.0.1}]}", ":4: '10.7.0.1' cannot be a next hop of 'a'"},
      {"nodes:\n  a: {sysctls: {kernel.hostname: x}}", "would change the whole machine"},
      {"nodes:\n  a: {sysctls: {net/../kernel/hostname: x}}", "this is not a sysctl's name"},
      {"nodes:\n  a: {start: server > log}", ":4: start: no shell reads this"},
      {"nodes:\n  a: {ready: {timeout: 1s}}", ":4: ready: say what to wait for"},
      {"nodes:\n  ../a: {}", ":4: '../a' cannot be a name"},
      {"  p: {between: [c, d], ports: {c: eth1, d: eth1}, vlan: 7}",
       ":3: the port 'eth1' is used twice with VLAN 7"},
      {"  p: {between: [c, d], vlan: 7}", ":3: vlan: a VLAN is for a port"},
      {"  p: {between: [c, d], ports: {c: eth1}, vlan: 4095}", "a VLAN runs from 1 to 4094"},
      {"  p: {between: [c, d], subnet: 10.0.0.1/24}", "is an address; its subnet is 10.0.0.0/24"},
      {"lans:\n  l: {members: [a, b, c], subnet: 10.0.0.0/30}",
       ":4: subnet: 10.0.0.0/30 is too small for the 3 nodes on 'l'"},
      {"events:\n  - {at: 1s, link: wna, state: down}", ":4: there is no link 'wna'; the nearest is 'wan'"},
      {"events:\n  - {at: 1, link: wan, state: down}", ":4: at: '1'"},
      {"events:\n  - {at: 1s, link: wan, delay: 1ms}", ":4: delay: a link's keys go under 'set'"},
      {"events:\n  - {at: 1s, state: down}", "an event needs a 'link'"},
      {"events:\n  - {at: 1s, link: wan, state: off}", ":4: state:"},
      {"traffic:\n  t: {from: a, to: b, rate: 10Gbit}", ":4: rate: the packets would be 800ns apart"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_TRUE(contains(refusal([&text = text] { topology_of(one_link("") + text); }), message));
}

}  // namespace
}  // namespace linksmith
