// Effects that change or answer packets: `rewrite`, `mss` and `too_big`.
#include "link/rig.h"
#include "support/packets.h"

namespace linksmith {
namespace {

FrameBytes through(const std::string& keys, const FrameBytes& frame) {
  Rig rig(keys);
  rig.arrive(0, {frame});
  return rig.drain().at(0).bytes;
}

FrameBytes with_tag(FrameBytes frame, std::uint8_t top) {
  frame.insert(frame.begin() + 12, {0x81, 0, top, 7});
  return frame;
}

TEST(Rewrite, SetsOnlyTheFieldsThatItNames) {
  for (const bool v6 : {false, true}) {
    const auto traffic_class = [&](const std::string& keys) {
      const FrameBytes frame = through(keys, ip_frame({.size = 900, .v6 = v6, .ecn = 1}));
      EXPECT_TRUE(checksums_hold(frame)) << keys;
      EXPECT_EQ(frame[14] >> 4U, v6 ? 6 : 4);
      return v6 ? load16(frame, 14) >> 4U & 0xff : frame[15];
    };
    EXPECT_EQ(traffic_class("rewrite: dscp ef"), 0xb9);
    EXPECT_EQ(traffic_class("rewrite: {ecn: not-ect}"), 0);
    EXPECT_EQ(traffic_class("flows: [{match: udp, rewrite: dscp af11 ecn ce}]"), 0x2b);
    EXPECT_EQ(traffic_class("flows: [{match: tcp, rewrite: dscp af11}]"), 1);
  }
  EXPECT_EQ(through("rewrite: pcp 5", with_tag(ip_frame({}), 0x31)), with_tag(ip_frame({}), 0xb1));
  EXPECT_EQ(through("rewrite: dscp ef pcp 5", arp_frame()), arp_frame());
}

TEST(Rewrite, BleachingComesBeforeTheQueue) {
  Rig rig("rate: 1Mbit, aqm: step 0 packets, rewrite: ecn bleach");
  rig.arrive(0, std::vector(5, ip_frame({.ecn = 2})));
  EXPECT_EQ(rig.drain().back().bytes, ip_frame({}));
  EXPECT_EQ(rig.accounts().marked, 0U);
}

TEST(Rewrite, ATrunksTagGetsThePriorityWhetherTheFrameIsCopiedOrHeld) {
  DirectionSettings settings = link_with("rewrite: pcp 6");
  settings.is_tagged = true;
  Rig rig(settings);
  for (const std::size_t size : {100U, 1200U}) {
    const FrameBytes inner_tag = with_tag(ip_frame({.size = size}), 0x20);
    HeapFrame* const frame = rig.store().make(inner_tag, 3);
    rig.direction().receive({&frame, 1}, at(0));
    Departures<HeapFrame*> due{};
    rig.direction().release(at(0), never, due);
    ASSERT_EQ(due.count, 1U);
    EXPECT_EQ(due.frames[0]->priority, 6U * 2 + 1);
    EXPECT_EQ(due.frames[0]->bytes, inner_tag);
    rig.store().discard(due.frames[0]);
  }
}

TEST(Rewrite, TheMssOfASynIsOnlyEverLowered) {
  const auto segment = [](bool v6, std::uint8_t flags, std::uint16_t mss, bool is_odd) {
    const FrameBytes option = FrameBytes{2, 4} + big_endian(mss, 2);
    return ethernet(v6 ? FrameBytes{0x86, 0xdd} : FrameBytes{8, 0}) +
           ip_packet(
               v6, 1, tcp,
               FrameBytes{0, 1, 0, 2} + FrameBytes(8) + FrameBytes{0x70, flags, 1, 0, 0, 0, 0, 0} +
                   (is_odd ? FrameBytes{1} + option + FrameBytes{1, 1, 0} : option + FrameBytes{1, 1, 4, 2}));
  };
  for (const bool v6 : {false, true}) {
    for (const bool is_odd : {false, true}) {
      EXPECT_EQ(through("mss: 1300", segment(v6, 2, 1460, is_odd)), segment(v6, 2, 1300, is_odd));
      EXPECT_EQ(through("mss: 1300", segment(v6, 0x12, 8960, is_odd)), segment(v6, 0x12, 1300, is_odd));
      EXPECT_EQ(through("mss: 1300", segment(v6, 2, 536, is_odd)), segment(v6, 2, 536, is_odd));
      EXPECT_EQ(through("mss: 1300", segment(v6, 0x10, 1460, is_odd)), segment(v6, 0x10, 1460, is_odd));
    }
  }
}

// What leaves by the reverse direction when `frame` comes to the forward one.
std::vector<FrameBytes> answers_to(const std::string& keys, const FrameBytes& frame) {
  const std::vector<DirectionSettings> settings = settings_for(seeded(one_link(keys)));
  Rig rig(settings[0]);
  ChunkPool pool(mebibyte);
  pipeline::Direction<HeapStore> back(settings[1], rig.store(), pool, rig.scheduler());
  rig.arrive(5, {frame});
  Departures<HeapFrame*> due{};
  back.release(at(5), never, due);
  std::vector<FrameBytes> answers;
  for (HeapFrame* const answer : std::span(due.frames).first(due.count)) {
    answers.push_back(answer->bytes);
    rig.store().discard(answer);
  }
  EXPECT_EQ(rig.accounts().too_big, answers.size());
  EXPECT_EQ(back.accounts().received, back.accounts().sent);
  return answers;
}

TEST(TooBig, AnswersAtOnceAsTheRfcsSay) {
  const std::string keys = "mtu: 1400, too_big: icmp, delay: 9ms, loss: 100%";
  const FrameBytes macs{2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2};
  const FrameBytes v4 = ip_frame({.size = 1373});
  FrameBytes header =
      FrameBytes{0x45, 0xc0, 2, 64, 0, 0, 0, 0, 64, 1, 0, 0} + FrameBytes(4, 20) + FrameBytes(4, 10);
  FrameBytes icmp =
      FrameBytes{3, 4, 0, 0, 0, 0} + big_endian(1400, 2) + FrameBytes(v4.begin() + 14, v4.begin() + 14 + 548);
  const FrameBytes expected = macs + FrameBytes{8, 0} + with_field(header, 10, 0xffffU - plain_sum(header)) +
                              with_field(icmp, 2, 0xffffU - plain_sum(icmp));
  EXPECT_EQ(answers_to(keys, v4), std::vector(1, expected));
  EXPECT_EQ(answers_to(keys, with_tag(v4, 0)), std::vector(1, with_tag(expected, 0)));

  const FrameBytes v6 = ip_frame({.size = 1353, .v6 = true});
  header = FrameBytes{0x60, 0, 0, 0} + big_endian(1240, 2) + FrameBytes{58, 64} + FrameBytes(16, 20) +
           FrameBytes(16, 10);
  icmp = FrameBytes{2, 0, 0, 0} + big_endian(1400, 4) + FrameBytes(v6.begin() + 14, v6.begin() + 14 + 1232);
  icmp = with_field(icmp, 2, 0xffffU - plain_sum(big_endian(pseudo_sum(true, 58, 1240), 2) + icmp));
  EXPECT_EQ(answers_to(keys, v6), std::vector(1, macs + FrameBytes{0x86, 0xdd} + header + icmp));
}

TEST(TooBig, DoesNotAnswerWhatARouterWouldNot) {
  const FrameBytes big = ip_frame({.size = 1373});
  EXPECT_TRUE(answers_to("mtu: 1400, too_big: drop", big).empty());
  EXPECT_TRUE(answers_to("mtu: 1400, too_big: icmp, state: down", big).empty());
  // One that fits, one that may be fragmented, a multicast, an ICMP error, and one that is not IP.
  for (const FrameBytes& frame :
       {ip_frame({.size = 1372}), with_field(big, 20, 0), with_field(big, 0, 0x0100),
        with_field(with_field(big, 22, 0x4001), 34, 0x0304), numbered_frame(1, 1500)})
    EXPECT_TRUE(answers_to("mtu: 1400, too_big: icmp", frame).empty());
}

}  // namespace
}  // namespace linksmith
