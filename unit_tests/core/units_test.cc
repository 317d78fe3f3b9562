#include "core/units.h"

#include "core/parameter_list.h"
#include "core/ranges.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

TEST(Units, RatesAsPeopleTypeThem) {
  for (const char* text :
       {"100Mbit", "100 Mbps", "100mbit/s", "100MBit", "0.1G", "12.5MB/s", "12.5 MBps", "100Mb/s",
        "100000kbit", "1e8bit", " 100M ", "100\u00a0Mbit/s", "+100 megabits/sec", "100mbps"}) {
    EXPECT_EQ(parse_rate(text).bits_per_second, 100'000'000U) << text;
  }
  EXPECT_EQ(parse_rate("1.5G").bits_per_second, 1'500'000'000U);
  EXPECT_EQ(parse_rate("1KiB/s").bits_per_second, 8192U);
  EXPECT_FALSE(parse_rate("0").limited());
  EXPECT_FALSE(parse_rate("unlimited").limited());
}

TEST(Units, TimesAreExact) {
  for (const char* text :
       {"250us", "250\u00b5s", "250 \u03bcs", "0.25 ms", ".00025s", "250000ns", "250 usecs", "0.25MS"}) {
    EXPECT_EQ(parse_duration(text), 250us) << text;
  }
  EXPECT_EQ(parse_duration("59.999999999s"), 60s - 1ns);
  EXPECT_EQ(parse_duration("2 minutes"), 120s);
  EXPECT_EQ(parse_duration("0"), 0s);
}

TEST(Units, SharesAndSizes) {
  EXPECT_EQ(parse_probability("0.1%").fraction, 0.001);
  EXPECT_EQ(parse_probability("0.7 %").fraction, 0.007);
  EXPECT_EQ(parse_probability("100%").fraction, 1);
  EXPECT_EQ(parse_bytes("3000B"), 3000U);
  EXPECT_EQ(parse_bytes("64KiB"), 65536U);
  EXPECT_EQ(parse_bytes("1.5 kB"), 1500U);
  EXPECT_EQ(parse_bytes("32kbit"), 4000U);
  EXPECT_EQ(parse_count("18446744073709551615"), 18446744073709551615U);
}

TEST(Units, BareNumbersAreRefusedWithTheirReadings) {
  EXPECT_EQ(refusal([] { parse_rate("100"); }),
            "'100' has no unit: write 100bit, 100kbit, 100Mbit or 100Gbit");
  EXPECT_EQ(refusal([] { parse_duration("20"); }), "'20' has no unit: write 20us, 20ms or 20s");
  EXPECT_EQ(refusal([] { parse_probability("0.1"); }),
            "'0.1' has no unit: write 0.1% if it is a percentage, or 10% if it is a fraction");
}

TEST(Units, BadValuesNameTheCause) {
  const std::vector<std::pair<const char*, const char*>> times{
      {"", "missing"},           {"-5ms", "negative"},
      {"0,5 ms", "comma"},       {"fast", "not a number"},
      {"nan", "not a number"},   {"5 Mbit", "unknown unit"},
      {"5m", "unknown unit"},    {"0.5ns", "whole number"},
      {"1e30s", "too large"},    {"1e999s", "out of range"},
      {"1.2.3s", "unknown unit"}};
  for (const auto& row : times)
    EXPECT_TRUE(contains(refusal([&] { parse_duration(row.first); }), row.second));
  EXPECT_TRUE(contains(refusal([] { parse_rate("100MBPS"); }), "bits or bytes"));
  EXPECT_TRUE(contains(refusal([] { parse_rate("100ms"); }), "unknown unit"));
  EXPECT_TRUE(contains(refusal([] { parse_rate("100ps"); }), "unknown unit"));
  EXPECT_TRUE(contains(refusal([] { parse_bytes("64kb"); }), "bits or bytes"));
  EXPECT_TRUE(contains(refusal([] { parse_probability("101%"); }), "more than 100%"));
  EXPECT_TRUE(contains(refusal([] { parse_count("18446744073709551616"); }), "too large"));
}

TEST(Units, TextIsExact) {
  EXPECT_EQ(to_text(BitRate{1'544'000}), "1.544Mbit");
  EXPECT_EQ(to_text(BitRate{1'000'000'001}), "1.000000001Gbit");
  EXPECT_EQ(to_text(20ms), "20ms");
  EXPECT_EQ(to_text(1050ns), "1.05us");
  EXPECT_EQ(to_text(Probability{0.007}), "0.7%");
  EXPECT_EQ(parse_probability(to_text(Probability{1e-9})).fraction, 1e-9);
}

TEST(Units, RoundingCarriesIntoTheNextUnit) {
  EXPECT_EQ(rounded_rate(999'999'990), "1 Gbit/s");
  EXPECT_EQ(rounded_rate(999'940'000), "999.94 Mbit/s");
  EXPECT_EQ(rounded_time(0.0200031), "20.003 ms");
  EXPECT_EQ(rounded_bytes(std::uint64_t{14'930} << 30), "14930 GiB");
}

TEST(Words, WithAnyBlankOrQuoteReadBack) {
  const std::vector<std::string> words{"a b", "c\nd", "e\r\tf", "\"'\\n"};
  EXPECT_EQ(split_words(join_words(words)), words);
}

TEST(Ranges, ListsAndRanges) {
  EXPECT_EQ(parse_ranges("3,7, 20 - 25,"), (std::vector<Range>{{3, 3}, {7, 7}, {20, 25}}));
  EXPECT_TRUE(contains(refusal([] { parse_ranges("25-20"); }), "backwards"));
  EXPECT_TRUE(contains(refusal([] { parse_ranges("3,x"); }), "'x'"));
  EXPECT_TRUE(contains(refusal([] { parse_ranges("-3"); }), "'-3'"));
  EXPECT_TRUE(contains(refusal([] { parse_ranges("3, -7"); }), "'-7'"));
  EXPECT_TRUE(contains(refusal([] { parse_ranges("1,000"); }), "thousands"));
  EXPECT_TRUE(contains(refusal([] { parse_ranges(" "); }), "empty"));
}

}  // namespace
}  // namespace linksmith
