// Rules and patterns find their packets whatever carries them.
#include "link/rig.h"
#include "support/packets.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

// The same packet plain, and in VLAN, QinQ, MPLS with one and two labels, PPPoE, and PPPoE in a VLAN.
std::vector<FrameBytes> encapsulations_of(const FrameBytes& frame) {
  const FrameBytes type(frame.begin() + 12, frame.begin() + 14);
  const FrameBytes packet(frame.begin() + 14, frame.end());
  const FrameBytes tag{0x81, 0, 0, 5};
  const FrameBytes pppoe = FrameBytes{0x88, 0x64, 0x11, 0, 0, 1} + big_endian(packet.size() + 2, 2) +
                           big_endian(type[0] == 8 ? 0x21 : 0x57, 2);
  std::vector<FrameBytes> frames;
  for (const FrameBytes& headers :
       {type, tag + type, FrameBytes{0x88, 0xa8, 0, 9} + tag + type, FrameBytes{0x88, 0x47, 0, 1, 1, 64},
        FrameBytes{0x88, 0x47, 0, 2, 0, 64, 0, 1, 1, 64}, pppoe, tag + pppoe})
    frames.push_back(ethernet(headers) + packet);
  return frames;
}

// `header` goes right after IPv6's own.
FrameBytes with_extension(FrameBytes frame, std::uint8_t kind, FrameBytes header) {
  header[0] = std::exchange(frame[20], kind);
  frame.insert(frame.begin() + 54, header.begin(), header.end());
  return with_field(frame, 18, static_cast<std::uint32_t>(frame.size() - 54));
}

// A UDP datagram as two fragments.
std::vector<FrameBytes> fragments_of(const Sketch& sketch, std::uint8_t id) {
  const FrameBytes whole = ip_frame(sketch);
  const auto data = whole.begin() + (sketch.v6 ? 54 : 34);
  std::vector<FrameBytes> parts;
  for (const bool is_first : {true, false}) {
    const FrameBytes part = FrameBytes(whole.begin(), data) +
                            (is_first ? FrameBytes(data, data + 48) : FrameBytes(data + 48, whole.end()));
    parts.push_back(
        sketch.v6
            ? with_extension(part, 44, FrameBytes(2) + big_endian(is_first ? 1 : 48, 2) + big_endian(id, 4))
            : with_field(
                  with_field(with_field(part, 16, static_cast<std::uint32_t>(part.size() - 14)), 18, id), 20,
                  is_first ? 0x2000 : 6));
  }
  return parts;
}

std::uint64_t dropped_by(const std::string& keys, const std::vector<FrameBytes>& frames) {
  Rig rig(keys);
  rig.arrive(0, frames);
  rig.drain();
  return rig.accounts().dropped();
}

std::uint64_t matched_by(const std::string& filter, const std::vector<FrameBytes>& frames) {
  const std::uint64_t count = dropped_by("flows: [{match: '" + filter + "', loss: 100%}]", frames);
  EXPECT_EQ(dropped_by("patterns: [{match: '" + filter + "', every: 1}]", frames), count) << filter;
  return count;
}

TEST(Matching, SeesThroughTagsLabelsPppoeAndExtensionHeaders) {
  const FrameBytes v6 = ip_frame({.protocol = tcp, .v6 = true});
  for (const FrameBytes& frame : {ip_frame({.protocol = tcp}), v6,
                                  with_extension(with_extension(v6, 60, FrameBytes(8)), 0, FrameBytes(8))}) {
    const std::vector<FrameBytes> frames = encapsulations_of(frame);
    EXPECT_EQ(matched_by("tcp port 80", frames), 7U);
    EXPECT_EQ(matched_by("not tcp port 80", frames), 0U);
    EXPECT_EQ(matched_by("udp", frames), 0U);
    // Each outer VLAN has connections of its own, so there are three; the untagged one has four frames.
    EXPECT_EQ(dropped_by("patterns: [{at: 1, per_flow: true}]", frames), 3U);
    EXPECT_EQ(dropped_by("patterns: [{at: 4, per_flow: true}]", frames), 1U);
  }
}

TEST(Matching, AFilterThatNamesTheEncapsulationMeansIt) {
  const std::vector<FrameBytes> frames = encapsulations_of(ip_frame({}));
  EXPECT_EQ(matched_by("vlan 5 and udp port 80", frames), 2U);
  EXPECT_EQ(matched_by("vlan 9 and vlan 5 and udp", frames), 1U);
  EXPECT_EQ(matched_by("not vlan", frames), 4U);
  EXPECT_EQ(matched_by("mpls 16 and udp", frames), 1U);
  EXPECT_EQ(matched_by("pppoes and udp", frames), 2U);
}

TEST(Matching, NamingAnEncapsulationDoesNotBlindTheOtherTerms) {
  const std::vector<FrameBytes> frames = encapsulations_of(ip_frame({}));
  for (const auto& [filter, count] :
       std::vector<std::pair<std::string, std::uint64_t>>{{"udp port 80 and not vlan 9", 6},
                                                          {"not vlan 9 and udp port 80", 6},
                                                          {"udp and not vlan", 4},
                                                          {"udp port 80 or vlan 3", 7},
                                                          {"vlan 3 or udp port 80", 7},
                                                          {"vlan 9 or vlan 5", 3},
                                                          {"(vlan 3 || vlan 9) && vlan 5", 1},
                                                          {"not vlan 9 and not vlan 5", 4},
                                                          {"udp and not mpls 16", 6},
                                                          {"mpls 32 and mpls 16", 1},
                                                          {"udp and !pppoes", 5},
                                                          {"pppoes 1 or mpls", 4},
                                                          {"pppoes 2", 0},
                                                          {"pppoes and ppp proto 0x21", 1},
                                                          {"ether[12:2] = 0x8100", 2},
                                                          {"ether src 02:00:00:00:00:01 and vlan 5", 2}})
    EXPECT_EQ(matched_by(filter, frames), count) << filter;
  EXPECT_TRUE(contains(refusal([&] { matched_by("vlan 5000", frames); }), "4095"));
}

TEST(Matching, ALaterFragmentFollowsAReorderedPacket) {
  const std::vector<FrameBytes> parts = fragments_of({.port = 7}, 1);
  for (const std::string which : {"match: udp port 7", "per_flow: true"}) {
    Rig rig("patterns: [{effect: reorder, values: 1=1, " + which + "}]");
    rig.arrive(0, parts);
    EXPECT_EQ(rig.drain(), (std::vector<Stamped>{{0, parts[1]}, {0, parts[0]}})) << which;
  }
}

TEST(Matching, TakesLaterFragmentsWithTheFirst) {
  for (const bool v6 : {false, true}) {
    const std::vector<FrameBytes> wanted = fragments_of({.port = 7, .v6 = v6}, 1);
    const std::vector<FrameBytes> other = fragments_of({.port = 8, .v6 = v6}, 2);
    Rig rig("flows: [{match: udp port 7, loss: 100%}]");
    rig.arrive(0, {wanted[0], other[0], other[1], wanted[1]});
    EXPECT_EQ(rig.drain(), (std::vector<Stamped>{{0, other[0]}, {0, other[1]}}));
    EXPECT_EQ(dropped_by("patterns: [{at: 2, per_flow: true}]", {wanted[0], other[0], other[1], wanted[1]}),
              2U);
  }
}

TEST(Matching, NamingAnIpv6HeaderDoesNotHideIpv4Fragments) {
  EXPECT_EQ(matched_by("udp port 7 or ah", fragments_of({.port = 7}, 1)), 2U);
}

TEST(Matching, APayloadStartsAfterAllHeaders) {
  for (const FrameBytes& frame : encapsulations_of(ip_frame({}))) {
    Rig rig("patterns: [{effect: bit-error, values: 1=0, payload: true}]");
    rig.arrive(0, {frame});
    const FrameBytes out = rig.drain().at(0).bytes;
    EXPECT_EQ(out.at(out.size() - 100), 0x5a ^ 0x80);
  }
}

TEST(Matching, AHostIsANodeOfTheTopology) {
  const auto lost = [](const std::string& name) {
    Rig rig(settings_for(seeded(one_link("subnet: 20.20.20.0/24, flows: [{match: dst host " + name +
                                         ", loss: 100%}]") +
                                "nodes: {b: {address: 20.20.20.20}}\n"))
                .front());
    rig.arrive(0, {ip_frame({})});
    return rig.accounts().dropped();
  };
  EXPECT_EQ(lost("b"), 1U);
  EXPECT_EQ(lost("a"), 0U);
  EXPECT_TRUE(contains(refusal([&] { lost("db-1-a"); }), "there is no node 'db-1-a'"));
  EXPECT_TRUE(contains(refusal([&] { lost("localhost"); }), "there is no node 'localhost'"));
}

}  // namespace
}  // namespace linksmith
