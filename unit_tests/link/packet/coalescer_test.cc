#include "link/packet/coalescer.h"

#include <gtest/gtest.h>

#include "support/packets.h"

namespace linksmith {
namespace {

// Bytes `from` to `to` of a stream whose sequence numbers wrap.
FrameBytes stream_frame(bool v6, std::uint32_t id, std::size_t from, std::size_t to,
                        std::uint8_t flags = 0x10) {
  FrameBytes segment = FrameBytes{0, 1, 0, 2} + big_endian(0xfffffc00 + from, 4) +
                       FrameBytes{0, 0, 0, 9, 0x80, flags, 1, 0, 0, 0, 0, 0} + FrameBytes(12, 1);
  for (std::size_t i = from; i < to; ++i) segment.push_back(static_cast<std::uint8_t>(i % 251));
  return ethernet(v6 ? FrameBytes{0x86, 0xdd} : FrameBytes{8, 0}) + ip_packet(v6, id, tcp, segment);
}

std::optional<Coalesced> merged(const std::vector<FrameBytes>& frames) {
  return coalesce(std::vector<Bytes>(frames.begin(), frames.end()));
}

std::size_t merged_count(const std::vector<FrameBytes>& frames) {
  return merged(frames).value_or(Coalesced{}).frames;
}

TEST(Coalescer, GivesTheHeaderOfTheWholeSegment) {
  for (const bool v6 : {false, true}) {
    const std::optional<Coalesced> run =
        merged({stream_frame(v6, 0xffff, 0, 1000), stream_frame(v6, 0, 1000, 2000),
                stream_frame(v6, 1, 2000, 2501, 0x18), stream_frame(v6, 2, 2501, 3501)});
    ASSERT_TRUE(run);
    const std::size_t transport = v6 ? 54 : 34;
    EXPECT_EQ(std::tuple(run->frames, run->segment_size, run->transport, run->header_size),
              std::tuple(3U, 1000U, transport, transport + 32));
    FrameBytes expected =
        with_field(stream_frame(v6, 0xffff, 0, 2501, 0x18), transport + 16, pseudo_sum(v6, tcp, 32 + 2501));
    expected.resize(run->header_size);
    EXPECT_EQ(FrameBytes(run->header.begin(), run->header.begin() + run->header_size), expected);
  }
}

TEST(Coalescer, HidesNoFlippedBit) {
  for (const bool v6 : {false, true}) {
    const std::vector sound{stream_frame(v6, 1, 0, 40), stream_frame(v6, 2, 40, 80),
                            stream_frame(v6, 3, 80, 120)};
    ASSERT_EQ(merged_count(sound), 3U);
    for (std::size_t damaged = 0; damaged < 3; ++damaged) {
      for (std::size_t bit = 0; bit < 8 * sound[0].size(); ++bit) {
        std::vector frames = sound;
        frames[damaged][bit / 8] ^= static_cast<std::uint8_t>(1U << bit % 8);
        ASSERT_EQ(merged_count(frames), damaged == 2 ? 2U : 0U) << damaged << ' ' << bit;
      }
    }
  }
}

TEST(Coalescer, StopsAtAGapACopyAFlagOr64KiB) {
  const FrameBytes first = stream_frame(true, 0, 0, 100);
  for (const FrameBytes& next : {stream_frame(true, 0, 200, 300), first,
                                 stream_frame(true, 0, 100, 200, 0x11), stream_frame(true, 0, 100, 201)})
    EXPECT_EQ(merged_count({first, next}), 0U);
  std::vector<FrameBytes> many;
  many.reserve(64);
  for (std::size_t i = 0; i < 64; ++i) many.push_back(stream_frame(true, 0, 1400 * i, 1400 * (i + 1)));
  EXPECT_EQ(merged_count(many), 46U);
}

}  // namespace
}  // namespace linksmith
