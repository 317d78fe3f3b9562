#include <random>
#include <set>

#include "link/pattern/cursor.h"
#include "link/pattern/generators.h"
#include "model/pattern_files/pattern_file.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

using PositionList = std::vector<std::uint64_t>;
using namespace std::string_literals;

PatternHeader of_length(std::uint64_t length, PatternEnd end = PatternEnd::stop) {
  return {.end = end, .length = length};
}

template <class Cursor>
PositionList walk(Cursor cursor, std::uint64_t last) {
  PositionList hits;
  for (; cursor.hit() <= last; cursor.advance()) hits.push_back(cursor.hit());
  return hits;
}

PositionList hits_of(const Pattern& pattern, std::uint64_t last = no_position - 1) {
  return walk(PatternCursor(pattern), last);
}

// Hits at 3 and 7 of 1000, wrapping. The checksum is from Python's zlib.
std::string version_1_file() {
  return "LSPAT\r\n\n"
         "\x01\0\0\0\x01\0\0\0"
         "\xe8\x03\0\0\0\0\0\0"
         "\x02\0\0\0\0\0\0\0"
         "\x03\x80\x04\x80"
         "\x73\x27\x50\x7a"s;
}

TEST(Pattern, ListsMayOverlapAndComeInAnyOrder) {
  EXPECT_EQ(hits_of(pattern_at(of_length(30), {{20, 23}, {7, 7}, {3, 3}, {21, 22}, {23, 24}})),
            (PositionList{3, 7, 20, 21, 22, 23, 24}));
  EXPECT_EQ(hits_of(pattern_every(of_length(10), 3)), (PositionList{3, 6, 9}));
}

TEST(Pattern, EndsStopWrapOrHold) {
  const auto hits = [](PatternEnd end, std::uint64_t last) {
    return hits_of(pattern_at(of_length(4, end), {{1, 1}, {last, last}}), 9);
  };
  EXPECT_EQ(hits(PatternEnd::stop, 4), (PositionList{1, 4}));
  EXPECT_EQ(hits(PatternEnd::wrap, 3), (PositionList{1, 3, 5, 7, 9}));
  EXPECT_EQ(hits(PatternEnd::wrap, 4), (PositionList{1, 4, 5, 8, 9}));
  EXPECT_EQ(hits(PatternEnd::hold, 3), (PositionList{1, 3}));
  EXPECT_EQ(hits(PatternEnd::hold, 4), (PositionList{1, 4, 5, 6, 7, 8, 9}));
  EXPECT_EQ(hits_of(pattern_exactly(of_length(4, PatternEnd::wrap), 0, 1)), PositionList{});
}

TEST(Pattern, GapsOfEverySizeSurviveTheFile) {
  PositionList expected;
  PatternBuilder builder(of_length(longest_pattern));
  std::uint64_t position = 0;
  for (const std::uint64_t gap :
       PositionList{1, 32766, 32767, 32768, 65533, 65534, 65535, 65536, 65537, 1UL << 32U, 1UL << 52U}) {
    builder.hit(position += gap);
    expected.push_back(position);
  }
  EXPECT_EQ(hits_of(decode_pattern(encode_pattern(std::move(builder).finish()))), expected);
}

TEST(Pattern, AUnionHitsEachPositionOnce) {
  const Pattern twos = pattern_every(of_length(2, PatternEnd::wrap), 2);
  const Pattern threes = pattern_every(of_length(6), 3);
  PatternUnion both;
  both.add(twos, PatternEnd::wrap);
  both.add(threes, PatternEnd::stop);
  EXPECT_EQ(walk(both, 10), (PositionList{2, 3, 4, 6, 8, 10}));
}

TEST(Pattern, AnExactShareIsExactForEverySeedAndEvenlySpread) {
  std::array<int, 10> per_tenth{};
  for (std::uint64_t seed = 0; seed < 5000; ++seed) {
    const PositionList hits = hits_of(pattern_exactly(of_length(1000), exact_hits({0.002}, 1000), seed));
    ASSERT_EQ(hits.size(), 2U);
    for (const std::uint64_t hit : hits) ++per_tenth.at((hit - 1) / 100);
  }
  for (const int count : per_tenth) EXPECT_NEAR(count, 1000, 120);  // four standard deviations
  for (std::uint64_t hits = 0; hits <= 20; ++hits)
    EXPECT_EQ(pattern_exactly(of_length(20), hits, 1).hits(), hits);
}

// Stored seeds must keep their meaning. The positions are from a separate implementation of the draws.
TEST(Pattern, ExactPlacementIsFrozen) {
  EXPECT_EQ(hits_of(pattern_exactly(of_length(1000), 2, 7)), (PositionList{5, 65}));
}

TEST(Pattern, RequestsThatDoNotFitAreRefused) {
  EXPECT_EQ(refusal([] { pattern_at(of_length(10), {{5, 12}}); }),
            "position 12 is past the pattern's length of 10");
  EXPECT_TRUE(contains(refusal([] { pattern_at(of_length(10), {{0, 2}}); }), "count from 1"));
  EXPECT_TRUE(
      contains(refusal([] { pattern_at(of_length(longest_pattern), {{1, longest_pattern}}); }), "limit"));
  EXPECT_TRUE(contains(refusal([] { pattern_every(of_length(10), 0); }), "period"));
  EXPECT_TRUE(contains(refusal([] { pattern_exactly(of_length(10), 11, 1); }), "do not fit"));
  EXPECT_TRUE(contains(refusal([] { exact_hits({0.0025}, 1000); }), "is 2.5, not a whole number"));
  EXPECT_TRUE(contains(refusal([] { pattern_at(of_length(0), {}); }), "length"));
}

TEST(PatternFile, Version1IsFrozen) {
  EXPECT_EQ(encode_pattern(pattern_at(of_length(1000, PatternEnd::wrap), {{3, 3}, {7, 7}})),
            version_1_file());
  EXPECT_EQ(hits_of(decode_pattern(version_1_file()), 1003), (PositionList{3, 7, 1003}));
}

TEST(PatternFile, EveryCutAndEveryFlippedBitIsRefused) {
  const std::string sound = version_1_file();
  for (std::size_t size = 1; size < sound.size(); ++size) {
    EXPECT_TRUE(contains(refusal([&] { decode_pattern(sound.substr(0, size)); }), "truncated")) << size;
  }
  for (std::size_t bit = 0; bit < sound.size() * 8; ++bit) {
    std::string damaged = sound;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_NE(refusal([&] { decode_pattern(damaged); }), "(accepted)") << bit;
  }
}

TEST(PatternFile, ForeignAndNewerFilesAreNamed) {
  EXPECT_TRUE(contains(refusal([] { decode_pattern("3,7,20-25\n"); }), "not a linksmith pattern"));
  EXPECT_TRUE(
      contains(refusal([] { decode_pattern(version_1_file().replace(8, 1, "\x02")); }), "format version 2"));
  EXPECT_TRUE(contains(refusal([] { decode_pattern(version_1_file().erase(5, 1)); }), "line ends"));
}

TEST(PatternFile, MalformedWordsAreRefused) {
  const auto told = [](const std::vector<std::uint16_t>& words) {
    return refusal([&] { const Pattern bad(of_length(10), words); });
  };
  EXPECT_TRUE(contains(told({0x8005, 0x8006}), "word 2 goes past the length"));
  EXPECT_TRUE(contains(told({0x8000}), "empty"));
  EXPECT_TRUE(contains(told({0, 1, 0, 0}), "cut short"));
  EXPECT_TRUE(contains(told({1, 1, 0x8001}), "second in a row"));
}

TEST(Pattern, ALongOneIsSurveyedInBlocksWithTheSameResult) {
  // Hits 1, 2 and 3 apart in turn, with one gap that needs a word of its own.
  std::vector<Range> ranges;
  std::uint64_t position = 0;
  for (std::uint64_t hit = 0; hit < 9000; ++hit) {
    position += hit == 5000 ? 70'000 : 1 + hit % 3;
    ranges.push_back({position, position});
  }
  const Pattern pattern = pattern_at({.length = position}, ranges);
  for (const std::size_t hit : {0UL, 1024UL, 1025UL, 2047UL, 2048UL, 5000UL, 7169UL, 8999UL}) {
    PatternCursor cursor(pattern);
    cursor.seek(ranges[hit].first);
    EXPECT_EQ(std::pair(cursor.hit(), cursor.index()), std::pair(ranges[hit].first, hit));
  }
  const std::vector<std::uint16_t> words(pattern.words().begin(), pattern.words().end());
  EXPECT_TRUE(contains(refusal([&] { Pattern({.length = 3000}, words); }), "word 1501 goes past the length"));
}

}  // namespace
}  // namespace linksmith
