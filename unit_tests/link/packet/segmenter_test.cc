#include "link/packet/segmenter.h"

#include <gtest/gtest.h>

#include <random>

#include "link/packet/checksum.h"
#include "support/packets.h"

namespace linksmith {
namespace {

FrameBytes payload(std::size_t from, std::size_t to) {
  FrameBytes bytes;
  for (std::size_t i = from; i < to; ++i) bytes.push_back(static_cast<std::uint8_t>(i % 251));
  return bytes;
}

// With 12 bytes of options, and a sequence number that wraps.
FrameBytes tcp_segment(std::size_t from, std::size_t to, std::uint8_t flags) {
  return FrameBytes{0, 1, 0, 2} + big_endian(0xfffffc00 + from, 4) +
         FrameBytes{0, 0, 0, 9, 0x80, flags, 1, 0, 0, 0, 0, 0} + FrameBytes(12, 1) + payload(from, to);
}

FrameBytes udp_segment(const FrameBytes& data) {
  return FrameBytes{0, 1, 0, 2} + big_endian(8 + data.size(), 2) + FrameBytes{0, 0} + data;
}

std::vector<FrameBytes> segments_of(const FrameBytes& packet, const Offloads& offloads) {
  std::vector<FrameBytes> frames;
  for (Segmenter segmenter = Segmenter::open(packet, offloads).value_or(Segmenter()); !segmenter.done();) {
    FrameBytes& frame = frames.emplace_back(2048);
    frame.resize(segmenter.next(frame));
  }
  return frames;
}

// Splits 2501 bytes with CWR, ACK, PSH and FIN set; `wrap` turns a TCP segment and an IP id into a frame.
template <class Wrap>
void expect_tcp_split(Wrap wrap) {
  const FrameBytes packet = wrap(tcp_segment(0, 2501, 0x99), 7);
  const std::vector<FrameBytes> expected{wrap(tcp_segment(0, 1000, 0x90), 7),
                                         wrap(tcp_segment(1000, 2000, 0x10), 8),
                                         wrap(tcp_segment(2000, 2501, 0x19), 9)};
  EXPECT_EQ(segments_of(packet, {true, packet.size() - 2501 - 32, 16, 1000, false}), expected);
}

TEST(Checksum, MatchesTheExampleInRfc1071AndEveryLength) {
  EXPECT_EQ(ones_complement_sum(FrameBytes{0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7}), 0xddf2);
  for (std::size_t length = 0; length < 70; ++length) {
    EXPECT_EQ(ones_complement_sum(payload(200, 200 + length)), plain_sum(payload(200, 200 + length)))
        << length;
  }
}

TEST(Segmenter, SplitsTcpOverIpv4) {
  expect_tcp_split([](const FrameBytes& segment, std::uint32_t id) {
    return ethernet({8, 0}) + ip_packet(false, id, tcp, segment);
  });
}

TEST(Segmenter, SplitsTcpOverIpv6BehindATag) {
  expect_tcp_split([](const FrameBytes& segment, std::uint32_t id) {
    return ethernet({0x81, 0, 0, 5, 0x86, 0xdd}) + ip_packet(true, id, tcp, segment);
  });
}

TEST(Segmenter, SplitsTcpInsideVxlan) {
  expect_tcp_split([](const FrameBytes& segment, std::uint32_t id) {
    const FrameBytes inner =
        FrameBytes{8, 0, 0, 0, 0, 0, 1, 0} + ethernet({8, 0}) + ip_packet(false, id, tcp, segment);
    return ethernet({8, 0}) + ip_packet(false, id + 100, udp, udp_segment(inner));
  });
}

TEST(Segmenter, SplitsUdpIntoDatagrams) {
  const auto frame = [](std::size_t from, std::size_t to, std::uint32_t id) {
    return ethernet({8, 0}) + ip_packet(false, id, udp, udp_segment(payload(from, to)));
  };
  EXPECT_EQ(segments_of(frame(0, 2400, 1), {true, 34, 6, 1200, true}),
            (std::vector{frame(0, 1200, 1), frame(1200, 2400, 2)}));
}

TEST(Segmenter, FinishesAChecksumAndLeavesOtherFramesAlone) {
  const FrameBytes whole = ethernet({8, 0}) + ip_packet(false, 1, tcp, tcp_segment(0, 101, 0x10));
  const FrameBytes unfinished = with_field(whole, 34 + 16, pseudo_sum(false, tcp, 133));
  EXPECT_EQ(segments_of(unfinished, {true, 34, 16, 0, false}), std::vector<FrameBytes>{whole});
  EXPECT_EQ(segments_of(unfinished, {}), std::vector<FrameBytes>{unfinished});
}

TEST(Segmenter, FinishesSctpWithCrc32c) {
  // RFC 3720, B.4: 32 bytes of zeros.
  const FrameBytes frame = segments_of(FrameBytes(34 + 32), {true, 34, 8, 0, false}).at(0);
  EXPECT_EQ(FrameBytes(&frame[42], &frame[46]), (FrameBytes{0xaa, 0x36, 0x91, 0x8a}));
}

TEST(Segmenter, ReportsTheLengthOfAFrameThatDoesNotFit) {
  EXPECT_EQ(segments_of(numbered_frame(1, 9000), {}).at(0).size(), 9000U);
}

// The sanitizers watch the bounds.
TEST(Segmenter, SurvivesHeadersThatLie) {
  std::mt19937 random(1);
  const FrameBytes inner =
      FrameBytes(8) + ethernet({8, 0}) + ip_packet(false, 1, tcp, tcp_segment(0, 60, 0x10));
  const FrameBytes sound = ethernet({8, 0}) + ip_packet(false, 1, udp, udp_segment(inner));
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    FrameBytes packet(sound.begin(),
                      sound.end() - static_cast<int>(round % 2 == 0 ? 0 : random() % sound.size()));
    for (int i = 0; i < 3; ++i) packet[random() % packet.size()] = static_cast<std::uint8_t>(random());
    const std::size_t start = round % 3 == 0 ? random() % 200 : 84;
    const std::vector<FrameBytes> frames =
        segments_of(packet, {round % 5 != 0, start, 16, random() % 40, round % 7 == 0});
    for (const FrameBytes& frame : frames) ASSERT_LE(frame.size(), packet.size());
    refused += frames.empty() ? 1 : 0;
  }
  EXPECT_GT(refused, 1000);
  EXPECT_LT(refused, 19'000);
}

}  // namespace
}  // namespace linksmith
