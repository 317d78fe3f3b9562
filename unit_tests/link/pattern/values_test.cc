// Patterns with values: their words, their cursors, and the recipes that make them.
#include <random>

#include "link/pattern/cursor.h"
#include "link/pattern/generators.h"
#include "link/pattern/recipe.h"
#include "model/pattern_files/pattern_file.h"
#include "model/pattern_files/recipe_reader.h"
#include "support/refusal.h"
#include "support/scratch.h"

namespace linksmith {
namespace {

using Words16 = std::vector<std::uint16_t>;
using Pairs = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

Pattern made(const std::map<std::string, std::string>& keys) {
  Recipe recipe;
  for (const auto& [key, text] : keys) recipe.emplace(key, Placed<std::string>{text, {key}});
  return make_pattern(recipe, 7, {"pattern"});
}

Pairs pairs_of(const Pattern& pattern) {
  Pairs pairs;
  for (PatternCursor cursor(pattern, PatternEnd::stop); cursor.hit() != no_position; cursor.advance())
    pairs.emplace_back(cursor.hit(), cursor.value());
  return pairs;
}

// Worked out from docs/patterns.md.
TEST(PatternValues, TheWordsAreFrozen) {
  // 1000e4 ns, and 12345678 exactly.
  EXPECT_EQ(made({{"effect", "delay"}, {"values", "1=10ms,40001=12.345678ms"}}).words(),
            (Words16{1, 0x8000 + 4 * 2048 + 1000, 0, 40000, 0, 0, 0, 0xffff, 0x614e, 0xbc, 0, 0}));
  EXPECT_EQ(made({{"effect", "bit-error"}, {"values", "5=400,5=32766,6=32767"}}).words(),
            (Words16{5, 0x8000 + 400, 0xfffe, 1, 0xffff, 0x7fff, 0, 0, 0}));
  EXPECT_EQ(made({{"effect", "jitter"}, {"values", "1=-2ns,2=2ns"}}).words(),
            (Words16{1, 0x8003, 1, 0x8004}));
  const std::string file = encode_pattern(made({{"effect", "trigger"}, {"driven", "time"}, {"at", "2"}}));
  EXPECT_EQ(file.substr(8, 5), std::string("\x01\0\x06\x01\0", 5));
}

TEST(PatternValues, AnIsolatedLossCostsTwoBytes) {
  EXPECT_EQ(encode_pattern(made({{"every", "30000"}, {"length", "30000000"}})).size(), 36U + 2 * 1000);
}

TEST(PatternValues, EveryValueSurvivesTheFileExactly) {
  const Pairs values{{1, 1000},
                     {2, 2047},
                     {3, 2048},
                     {4, 20'480},
                     {70'000, 399'999'999'999},
                     {70'001, 0},
                     {70'002, unlimited_rate},
                     {1UL << 53U, own_value}};
  PatternBuilder builder({Effect::rate, Driven::time, PatternEnd::stop, 1UL << 53U});
  for (const auto& [position, value] : values) builder.hit(position, value);
  EXPECT_EQ(pairs_of(decode_pattern(encode_pattern(std::move(builder).finish()))), values);
}

TEST(PatternValues, MalformedWordsAreRefused) {
  const auto told = [](const Words16& words, Effect effect = Effect::delay) {
    return refusal([&] { const Pattern bad({.effect = effect, .length = 10}, words); });
  };
  EXPECT_TRUE(contains(told({1}), "not followed by a value"));
  EXPECT_TRUE(contains(told({1, 1, 0x8001}), "not followed by a value"));
  EXPECT_TRUE(contains(told({0x8001}, Effect::bit_error), "no position"));
  EXPECT_TRUE(contains(told({1, 0x8001, 0x8002}), "word 3 has no position"));
  EXPECT_TRUE(contains(told({1, 0xffff, 0, 0, 0}), "cut short"));
  EXPECT_TRUE(contains(told({11, 0x8001}), "past the length"));
  EXPECT_TRUE(contains(told({1, 0xfffe}), "out of range"));
  EXPECT_TRUE(contains(told({1, 0x8000}, Effect::rate), "out of range"));
}

// Jumps of every size, against a table with a cell for each position.
TEST(PatternValues, SeekingAgreesWithATable) {
  constexpr std::uint64_t length = 20'000;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    std::mt19937_64 random(seed);
    const auto end = static_cast<PatternEnd>(seed % 3);
    PatternBuilder levels({Effect::delay, Driven::time, end, length});
    PatternBuilder hits({Effect::loss, Driven::time, end, length});
    std::vector<std::uint64_t> level(length + 1, own_value);
    std::vector<bool> hit(length + 1);
    for (std::uint64_t position = 1; position <= length; ++position) {
      hit[position] = random() % (seed % 4 == 0 ? 5000 : 3) == 0 || (position == length && seed % 2 == 0);
      level[position] = hit[position] ? position : level[position - 1];
      if (hit[position]) levels.hit(position, position);
      if (hit[position]) hits.hit(position);
    }
    const Pattern of_levels = std::move(levels).finish();
    const Pattern of_hits = std::move(hits).finish();
    const auto cell = [&](std::uint64_t position) -> std::uint64_t {
      if (position <= length || end == PatternEnd::wrap) return (position - 1) % length + 1;
      return end == PatternEnd::hold ? length : 0;
    };
    PatternCursor level_cursor(of_levels);
    PatternCursor hit_cursor(of_hits);
    for (std::uint64_t position = 1; position < 9 * length;) {
      ASSERT_EQ(level_cursor.level_at(position), level[cell(position)]) << seed << ' ' << position;
      hit_cursor.seek(position);
      ASSERT_EQ(hit_cursor.hit() == position, hit[cell(position)]) << seed << ' ' << position;
      const std::uint64_t step = level_cursor.next_step(position);
      ASSERT_GT(step, position);
      ASSERT_EQ(level[cell(std::min(step - 1, 10 * length))], level[cell(position)])
          << seed << ' ' << position;
      const std::uint64_t jump = random() % 500;
      position = jump < 5   ? position + random() % (2 * length)
                 : jump < 9 ? (position / length + 1) * length
                            : position + jump % 3;
    }
  }
}

TEST(Recipe, ValuesAreReadAsPeopleTypeThem) {
  for (const char* text : {"1=10ms,2001=50ms", "2001 = 50 ms, 1 = 0.01 s", "1=10ms 2001=50ms,"}) {
    const Pattern pattern = made({{"effect", "delay"}, {"values", text}});
    EXPECT_EQ(pairs_of(pattern), (Pairs{{1, 10'000'000}, {2001, 50'000'000}})) << text;
    EXPECT_EQ(pattern.header().end, PatternEnd::hold);
  }
  EXPECT_EQ(pairs_of(made({{"effect", "delay"}, {"length", "9"}, {"values", "2-3=1ns,4-5=2ns,8-9=3ns"}})),
            (Pairs{{2, 1}, {4, 2}, {6, own_value}, {8, 3}}));
  EXPECT_EQ(pairs_of(made({{"effect", "delay"}, {"length", "9"}, {"at", "2,3,9"}, {"value", "1ns"}})),
            (Pairs{{2, 1}, {4, own_value}, {9, 1}}));
  EXPECT_EQ(pairs_of(made({{"effect", "reorder"}, {"values", "5-6=2,9=early"}})),
            (Pairs{{5, 2}, {6, 2}, {9, 0}}));
}

TEST(Recipe, ListsComeFromFilesAsEditorsSaveThem) {
  const Scratch scratch;
  EXPECT_EQ(
      pairs_of(made({{"at_file", scratch.write("at", "\ufeff# lost\r\n3\r\n\r\n7, 9-10  # tail\r\n")}})),
      (Pairs{{3, 0}, {7, 0}, {9, 0}, {10, 0}}));
  EXPECT_EQ(
      pairs_of(made({{"effect", "rate"}, {"values_file", scratch.write("values", "1=1 Mbit/s\n5=2Mbit")}})),
      (Pairs{{1, 1'000'000}, {5, 2'000'000}}));
  EXPECT_TRUE(
      contains(refusal([&] { made({{"at_file", scratch.write("bad", "3\n\nx\n")}}); }), "bad:3: 'x'"));
  EXPECT_TRUE(contains(refusal([&] { made({{"length", "5"}, {"at_file", scratch.write("far", "3\n6\n")}}); }),
                       "far:2: position 6 is past"));
}

TEST(Recipe, WhatMakesNoSenseIsRefusedWithTheCause) {
  const std::vector<std::pair<std::map<std::string, std::string>, std::string>> cases{
      {{{"effect", "delay"}, {"length", "5"}, {"values", "6=1ms"}},
       "values: position 6 is past the pattern's length of 5"},
      {{{"effect", "delay"}, {"values", "2=1ms,2=2ms"}}, "position 2 has two values"},
      {{{"effect", "delay"}, {"values", "2-5=1ms,4=2ms"}}, "position 4 has two values"},
      {{{"effect", "delay"}, {"values", "1=10"}}, "has no unit"},
      {{{"effect", "delay"}, {"values", "1=61s"}}, "out of range"},
      {{{"effect", "delay"}, {"values", "10ms"}}, "not POSITION=VALUE"},
      {{{"effect", "delay"}, {"values", "1=1ms"}, {"end", "wrap"}}, "give a length"},
      {{{"effect", "delay"}, {"at", "1"}}, "needs 'values'"},
      {{{"effect", "rate"}, {"values", "1=0"}}, "only a time-driven rate can be 0"},
      {{{"effect", "reorder"}, {"values", "1=0"}}, "from 1 to 32767"},
      {{{"effect", "reorder"}, {"driven", "time"}, {"values", "1=1"}}, "driven by data"},
      {{{"values", "1=1"}}, "no values"},
      {{{"exact", "2"}}, "the length is missing"},
      {{{"at", "2"}, {"every", "2"}}, "exactly one"},
      {{{"length", "9"}, {"gilbert_elliott", "mean 90% burst 2"}}, "lose at most 66.7%"}};
  for (const auto& one : cases) EXPECT_TRUE(contains(refusal([&] { made(one.first); }), one.second));
}

TEST(Recipe, GilbertElliottHasItsMeanLossAndBurst) {
  const Pairs hits = pairs_of(made({{"length", "2000000"}, {"gilbert_elliott", "mean 2% burst 5"}}));
  double bursts = 1;
  for (std::size_t i = 1; i < hits.size(); ++i) bursts += hits[i].first == hits[i - 1].first + 1 ? 0 : 1;
  // Four standard deviations, for 8000 bursts whose lengths have one of 4.5.
  EXPECT_NEAR(static_cast<double>(hits.size()), 40'000, 2400);
  EXPECT_NEAR(static_cast<double>(hits.size()) / bursts, 5, 0.2);
}

TEST(PatternValues, ASequenceRunsItsPartsOneAfterTheOther) {
  const auto part = [](const std::string& values, const std::string& end) {
    return std::make_shared<const Pattern>(
        made({{"effect", "delay"}, {"length", "10"}, {"values", values}, {"end", end}}));
  };
  const Pattern whole = pattern_in_sequence(std::array{part("2=1ns", "stop"), part("3=2ns", "wrap")});
  EXPECT_EQ(pairs_of(whole), (Pairs{{2, 1}, {11, own_value}, {13, 2}}));
  EXPECT_EQ(whole.header().length, 20U);
  EXPECT_EQ(whole.header().end, PatternEnd::wrap);
}

}  // namespace
}  // namespace linksmith
