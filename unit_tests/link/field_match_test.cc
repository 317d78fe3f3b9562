// A `match` that is a map of header fields.
#include <fmt/format.h>

#include <random>

#include "link/rig.h"
#include "support/packets.h"

namespace linksmith {
namespace {

// The indices of the frames that the map matches. A burst's tables and a single frame's test must agree.
Numbers taken_by(const std::string& map, const std::vector<FrameBytes>& frames) {
  const DirectionSettings settings = link_with("exempt: none, flows: [{match: " + map + ", delay: 1ms}]");
  Rig rig(settings);
  std::vector<FrameBytes> numbered;
  Numbers singly;
  for (const FrameBytes& frame : frames) {
    const auto index = static_cast<std::uint32_t>(numbered.size());
    const FrameBytes& whole = numbered.emplace_back(frame + big_endian(index, 4));
    if (settings.shaping.flows[0].match->matches(whole, static_cast<std::uint32_t>(whole.size())))
      singly.push_back(index);
  }
  rig.arrive(0, numbered);
  Numbers found;
  for (const Stamped& frame : rig.drain()) {
    if (frame.nanoseconds != 0) found.push_back(number_of(frame.bytes));
  }
  EXPECT_EQ(found, singly) << map;
  return found;
}

FrameBytes udp_segment(std::uint16_t from, std::uint16_t to, const FrameBytes& data = {}) {
  return big_endian(from, 2) + big_endian(to, 2) + big_endian(8 + data.size(), 2) + FrameBytes(2) + data;
}

// From 192.0.2.1.
FrameBytes ipv4_to(std::uint32_t destination, std::uint8_t protocol, const FrameBytes& data,
                   std::uint8_t tos = 0) {
  return FrameBytes{0x45, tos} + big_endian(20 + data.size(), 2) +
         FrameBytes{0, 1, 0, 0, 64, protocol, 0, 0, 192, 0, 2, 1} + big_endian(destination, 4) + data;
}

TEST(FieldMatch, LooksThroughTagsAndLabelsAndWithInnerIntoTunnels) {
  const FrameBytes packet = ipv4_to(0x0a030002, udp, udp_segment(1, 2), 0xb8);
  const FrameBytes plain = ethernet({8, 0}) + packet;
  const auto outer = [](std::uint8_t protocol, const FrameBytes& data) {
    return ethernet({8, 0}) + ipv4_to(0xc6336401, protocol, data);
  };
  const std::vector<FrameBytes> frames{
      plain,
      ethernet({0x81, 0, 0xa0, 7, 8, 0}) + packet,
      ethernet({0x88, 0xa8, 0, 9, 0x81, 0, 0, 7, 8, 0}) + packet,
      ethernet({0x88, 0x47, 0, 6, 0x40, 64, 0, 1, 0x01, 64}) + packet,
      ethernet({0x88, 0x64, 0x11, 0, 0, 1, 0, 30, 0, 0x21}) + packet,
      outer(udp, udp_segment(9, 4789, FrameBytes{8, 0, 0, 0, 0, 0, 42, 0} + plain)),
      outer(udp, udp_segment(9, 6081,
                             FrameBytes{1, 0, 0x65, 0x58, 0, 0, 43, 0, 1, 2, 3, 0} +
                                 ethernet({0x81, 0, 0, 5, 8, 0}) + packet)),
      outer(47, FrameBytes{0, 0, 8, 0} + packet),
      outer(47, FrameBytes{0x30, 0, 0x65, 0x58, 0, 0, 0, 42, 0, 0, 0, 1} + plain),
      outer(udp, udp_segment(9, 2152, FrameBytes{0x30, 0xff, 0, 28, 0, 0, 0, 7} + packet)),
      outer(udp, udp_segment(
                     9, 2152,
                     FrameBytes{0x34, 0xff, 0, 36, 0xff, 0, 0, 42, 0, 0, 0, 0x85, 1, 0x10, 9, 0} + packet)),
      outer(4, packet),
      outer(udp, udp_segment(9, 2152, {0x32, 1, 0, 4, 0, 0, 0, 0, 0, 1, 0, 0})),
      arp_frame()};
  EXPECT_EQ(taken_by("{subnet: 10.3.0.0/16}", frames), (Numbers{0, 1, 2, 3, 4}));
  EXPECT_EQ(taken_by("{inner: {subnet: 10.3.0.0/16, dscp: ef, dst_port: 2}}", frames),
            (Numbers{5, 6, 7, 8, 9, 10, 11}));
  EXPECT_EQ(taken_by("{inner: {}}", frames), (Numbers{5, 6, 7, 8, 9, 10, 11}));
  EXPECT_EQ(taken_by("{vni: 42-43}", frames), (Numbers{5, 6}));
  EXPECT_EQ(taken_by("{teid: [7, 0xff00002a], inner: {protocol: udp}}", frames), (Numbers{9, 10}));
  EXPECT_EQ(taken_by("{teid: 0}", frames), (Numbers{12}));
  EXPECT_EQ(taken_by("{inner: {vlan: 5}}", frames), (Numbers{6}));
  EXPECT_EQ(taken_by("{vlan: [7, 9]}", frames), (Numbers{1, 2}));
  EXPECT_EQ(taken_by("{pcp: 5, dscp: 46}", frames), (Numbers{1}));
  EXPECT_EQ(taken_by("{mpls: 100}", frames), (Numbers{3}));
  EXPECT_EQ(taken_by("{dscp: be, protocol: gre}", frames), (Numbers{7, 8}));
  for (const FrameBytes& frame : frames) {
    for (std::ptrdiff_t size = 0; size < std::ssize(frame); ++size)
      taken_by("{inner: {port: 2}}", {{frame.begin(), frame.begin() + size}});
  }
}

TEST(FieldMatch, AgreesWithLibpcap) {
  std::mt19937_64 random(1);
  std::vector<FrameBytes> frames;
  for (int i = 0; i < 400; ++i) {
    const auto port = [&] { return static_cast<std::uint16_t>(995 + random() % 40); };
    const FrameBytes segment = udp_segment(port(), port(), FrameBytes(12));
    const auto protocol = std::to_array<std::uint8_t>({tcp, udp, 1})[random() % 3];
    frames.push_back(random() % 4 == 0
                         ? ethernet({0x86, 0xdd}) + ip_packet(true, 1, random() % 2 == 0 ? tcp : udp, segment)
                         : ethernet({8, 0}) + ipv4_to(0x0a000000 + random() % 1024, protocol, segment,
                                                      static_cast<std::uint8_t>(random() % 48)));
  }
  for (const auto& [map, filter] : std::vector<std::pair<std::string, std::string>>{
           {"{port: 1000-1023}", "portrange 1000-1023"},
           {"{protocol: tcp, src_port: [997, 1001-1030], dst_port: 0-1010}",
            "tcp and (src port 997 or src portrange 1001-1030) and dst portrange 0-1010"},
           {"{dst: [10.0.1.0/24, '1414::/16']}", "dst net 10.0.1.0/24 or dst net 1414::/16"},
           {"{dst: 10.0.0.77-10.0.2.9, protocol: [icmp, 17]}",
            "(icmp or udp) and ip[16:4] >= 0x0a00004d and ip[16:4] <= 0x0a000209"},
           {"{subnet: 'a0a::/16', port: 1001-1020}", "net a0a::/16 and portrange 1001-1020"},
           {"{subnet: 0.0.0.0/0, dscp: [cs1, af11], ecn: [ect1, ce]}",
            "(ip[1] & 0xfc = 32 or ip[1] & 0xfc = 40) and ip[1] & 1 = 1"},
           {"{src: 192.0.2.1, dst: 10.0.0.1-10.0.3.254, src_port: 997-1033, dst_port: 997-1033, dscp: 1-10}",
            "src portrange 997-1033 and dst portrange 997-1033 and ip[1] >= 4 and ip[1] < 44 and ip[16:4] > "
            "0x0a000000 and ip[16:4] < 0x0a0003ff"}}) {
    const Numbers expected = taken_by('"' + filter + '"', frames);
    EXPECT_FALSE(expected.empty()) << filter;
    EXPECT_EQ(taken_by(map, frames), expected) << map;
  }
}

TEST(FieldMatch, LaterFragmentsFollowTheFirst) {
  const FrameBytes first = with_field(ipv4_to(1, udp, udp_segment(1, 5000, FrameBytes(8))), 6, 0x2000);
  const FrameBytes later = with_field(ipv4_to(1, udp, FrameBytes(16)), 6, 2);
  Rig rig("flows: [{match: {port: 5000}, loss: 100%}]");
  rig.arrive(0, {ethernet({8, 0}) + first, ethernet({8, 0}) + later});
  EXPECT_EQ(rig.accounts().dropped(Drop::loss), 2U);
}

TEST(FieldMatch, SeesThePriorityOfATagThatATrunkHasStripped) {
  Rig rig("flows: [{match: {pcp: 5}, loss: 100%}]");
  for (const std::uint32_t pcp : {5U, 4U}) {
    HeapFrame* const frame = rig.store().make(ip_frame({.number = pcp}), pcp << 1U);
    rig.direction().receive({&frame, 1}, at(0));
  }
  EXPECT_EQ(rig.survivors(), (Numbers{4}));
}

TEST(FieldMatch, NestedRulesOfMapsAndFiltersFindTheDeepestFirstMatch) {
  std::string flows;
  for (int i = 0; i < 6; ++i) {
    flows += fmt::format(
        "{{name: b{0}, match: {{dst: 10.0.{0}.0/24}}, flows: [{{name: x, match: {1}}}, {{name: y, match: "
        "{{port: 1-2}}, "
        "flows: [{{name: z, match: {{src_port: 2}}}}]}}]}}, ",
        i, i % 2 == 0 ? "src port 1" : "{src_port: 3}");
  }
  Rig rig("flows: [" + flows + "]");
  std::vector<FrameBytes> frames;
  frames.reserve(140);
  for (std::uint32_t i = 0; i < 7 * 4 * 5; ++i)
    frames.push_back(ethernet({8, 0}) + ipv4_to(0x0a000001 + (i % 7 << 8U), udp,
                                                udp_segment(static_cast<std::uint16_t>(1 + i % 4), 9)));
  rig.arrive(0, frames);
  const std::vector<RuleResult> results = rig.direction().rule_results();
  EXPECT_EQ(results[0].accounts.received, 20U);
  for (std::size_t i = 0; i < 6; ++i) {
    const auto count = [&](std::size_t k) { return results[1 + 4 * i + k].accounts.received; };
    EXPECT_EQ(std::tuple(count(0), count(1), count(2), count(3)),
              std::tuple(20U, 5U, i % 2 == 0 ? 5U : 10U, 5U))
        << i;
  }
}

}  // namespace
}  // namespace linksmith
