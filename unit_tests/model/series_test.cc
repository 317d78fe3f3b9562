#include "model/pattern_files/series.h"

#include <fmt/format.h>

#include "link/pattern/cursor.h"
#include "support/refusal.h"
#include "support/scratch.h"

namespace linksmith {
namespace {

// Such as "rate 2000: 1=1Mbit 1001=2Mbit; ".
std::string imported(const std::string& text, decltype(&read_csv_series) read = read_csv_series,
                     const SeriesOptions& options = {}) {
  Series series = read(Scratch().write("in.csv", text), options);
  std::string summary;
  for (const Pattern& pattern : patterns_of(series, PatternEnd::stop, std::nullopt)) {
    const Effect effect = pattern.header().effect;
    summary += std::string(effect_names.at(static_cast<std::size_t>(effect))) + ' ' +
               std::to_string(pattern.header().length) + ':';
    for (PatternCursor cursor(pattern); cursor.hit() != no_position; cursor.advance())
      summary += ' ' + std::to_string(cursor.hit()) + '=' + value_text(effect, cursor.value());
    summary += "; ";
  }
  return summary;
}

TEST(CsvSeries, ReadsTheSameHoweverASpreadsheetSavedIt) {
  for (const char* text :
       {"time (s),rate (Mbit/s),delay (ms),loss (%)\n0,10,20,0\n0.5,2.5,20,1.5\n1,10,35.5,0\n",
        "\ufeffTime [s];Rate [Mbit/s];Delay [ms];Loss "
        "[%]\r\n0;10;20;0\r\n0,5;2,5;20;1,5\r\n1;10;35,5;0\r\n;;;\r\n",
        "sep=,\nDrive 7\n\n\"time_ms\",\"loss_fraction\",\"notes\",\"latency_us\",\"bandwidth_kbps\",\n"
        "0,0,\"a, \"\"b\"\"\nc\",20000,10000,\n500,0.015,,,2500,\n1000,0,,35500,1e4,",
        "t\trate\tdelay\tloss\r0\t10 Mbps\t20ms\t0%\r500ms\t2.5Mbit/s\t20 "
        "ms\t1.50%\r1s\t1.25MB/s\t35.5ms\t0%\r",
        "# duration in s, rate_mbit_s, one-way delay / ms, packet loss %\n0.5, 10, 20, 0\n# slow\n0.5, 2.5, "
        "20, 1.5\n0.5, 10, 35.5, 0\n",
        "t (s),rate (Mbps),delay (ms),loss (%) # a drive\n0,10,20,0 # start\n0.5,2.5,20,1.5  # "
        "slow\n1,10,35.5,0\n",
        "time,rate,delay,loss\n[s],Mbit/s,(ms),%\n0,10,20,0\n0.5,2.5,20,1.5\n1,10,35.5,0\n",
        "time;rate (Mbps);delay (ms);loss "
        "(%)\n9:59:59,5;10;20;0\n10:00:00;2,5;20;1,5\n10:00:00,500;10;35,5;0\n",
        "time,rate (Mbps),delay (ms),loss (%)\n2024-01-31 "
        "23:59:59.5,10,20,0\n2024-02-01T01:00:00+01:00,2.5,20,1.5\n2024-02-01T00:00:00.5Z,10,35.5,0\n",
        "timestamp (s),rate (bit/s),delay (s),loss "
        "(pct)\n1700000000.1,9999999.99999,0.02,0\n1700000000.6,2500000,0.02,1.5\n"
        "1700000001.1,10000000,0.0355,0\n"}) {
    EXPECT_EQ(imported(text),
              "rate 1500: 1=10Mbit 501=2.5Mbit 1001=10Mbit; delay 1500: 1=20ms 1001=35.5ms; "
              "loss-rate 1500: 1=0% 501=1.5% 1001=0%; ")
        << text;
  }
}

TEST(CsvSeries, ARateOfZeroIsAStandstillAndRowsMoveToTheNearestMillisecond) {
  EXPECT_EQ(imported("time (ms),rate (kbit/s)\n0,5\n1.4,6\n1.6,7\n2.2,0\n4,8\n"),
            "rate 6: 1=5kbit 2=6kbit 3=0 5=8kbit; ");
}

TEST(CsvSeries, WhatCouldBeReadInTwoWaysIsRefusedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"time,rate\n0,5\n", "in.csv:2: rate: '5' has no unit"},
      {"time (s),loss\n0,0.1\n", "in.csv:2: loss: '0.1' has no unit"},
      {"time (s),rate (kbit/s)\n0,\"1,500\"\n",
       "in.csv:2: in '1,500', the ',' could mark decimals or thousands"},
      {"time (s);rate (kbit/s)\n0;1.500\n0,5;900\n", "in.csv:2: in '1.500'"},
      {"time (s),rate (kbit/s)\n0,\"1,500.5\"\n", "separators for thousands"},
      {"time (s),rate (kbit/s)\n0,1,5\n", "in.csv:2: the row has 3 cells"},
      {"time (s),rate (MBPS)\n0,1\n", "in.csv:1: rate (MBPS): '1MBPS' could be bits or bytes"},
      {"time (s),delay (ms),latency (ms)\n0,1,2\n", "both 'delay (ms)' and 'latency (ms)'"},
      {"time (s),delay (ms)\n1,1\n0,1\n", "in.csv:3: time (s): the time is before"},
      {"time (s),delay (ms)\n0,-1\n", "is negative"},
      {"time (s),delay (ms)\n0,#N/A\n", "in.csv:2: delay (ms): '#N/A' is not a number"},
      {"time (s),delay (ms)\n0,1\n#REF!,2\n", "in.csv:3: time (s): '#REF!' is not a number"},
      {"time (s),delay (\xb5s)\n0,1\n", "UTF-8"},
      {"time,delay (ms)\n10:30,1\n", "in.csv:2: time: '10:30' is not a time such as"},
      {"time (s),delay (s)\n0,61\n", "out of range"},
      {"time (s),loss (%)\n0,101\n", "more than 100%"},
      {"time (s),delay (ms)\n", "no rows"},
      {"time (s),delay (0.1 ms)\n0,5\n", "is not a unit"},
      {"time (s),rate (x1000 bps)\n0,5\n", "is not a unit"},
      {"time,delay_ms\n2025-03-30 01:59:59 CET,1\n2025-03-30 03:00:00 CEST,1\n", "the zone changes"},
      {"0,1\n", "no header"},
      {std::string("t\0i\0", 4), "UTF-16"}};
  for (const auto& one : cases) EXPECT_TRUE(contains(refusal([&] { imported(one.first); }), one.second));
}

TEST(TheaterqSeries, GivesAPatternForEachField) {
  for (const char* text : {"keep,latency,rate,loss,limit\r\n1000000,20000000,5000000,0,100\r\n# "
                           "all\r\n500000,20000001,0,4294967295,7\r\n",
                           "1000000;20000000;5000000;0;100 # a, b\n500000\t20000001\t0\t4294967295\t7",
                           "1000000,20000000,0,5000000,0,100,0,0\n500000,20000001,0,0,4294967295,7,0,0,1"}) {
    EXPECT_EQ(imported(text, read_theaterq_series, {.zero_rate = ZeroRate::unlimited}),
              "delay 1500: 1=20ms 1001=20.000001ms; rate 1500: 1=5Mbit 1001=unlimited; "
              "loss-rate 1500: 1=0% 1001=100%; queue 1500: 1=100 1001=7; ");
  }
  const auto told = [](const std::string& text) {
    return refusal([&] { imported(text, read_theaterq_series); });
  };
  EXPECT_TRUE(contains(told("x\n1,2,3\n"), "in.csv:2: the row has 3 fields"));
  EXPECT_TRUE(contains(told("1,1,1000,0,1\n#N/A,1,1000,0,1\n"), "in.csv:2: '#N/A'"));
  EXPECT_TRUE(contains(told("0,1,1000,0,1\n"), "kept for 0 us"));
  EXPECT_TRUE(contains(told("1,1,9,1000,0,1,0,0\n"), "jitter or duplicates"));
}

TEST(TheaterqSeries, ZeroMeansWhatTheFileShowsOrTheUserSays) {
  const auto rates = [](const std::string& text, std::optional<ZeroRate> zero = {}) {
    return imported(text, read_theaterq_series, {.effect = Effect::rate, .zero_rate = zero});
  };
  EXPECT_TRUE(contains(refusal([&] { rates("1000,0,2000,0,9\n1000,0,0,0,9\n"); }), "in.csv:2: a rate of 0"));
  EXPECT_EQ(rates("1000,0,0,0,9\n", ZeroRate::stops), "rate 1: 1=0; ");
  EXPECT_EQ(rates("1000,0,-1,0,9\n1000,0,0,0,9\n"), "rate 2: 1=unlimited 2=0; ");
  EXPECT_EQ(rates("1000,0,0,0,0,9,0,0,1,0\n"), "rate 1: 1=0; ");
  EXPECT_EQ(rates("1000,0,0,0,0,9,0,0,1\n"), "rate 1: 1=unlimited; ");
}

std::string imported_with(const std::string& text, const std::vector<std::string>& columns) {
  SeriesOptions options;
  for (const std::string& column : columns) options.columns.push_back(parse_column_choice(column));
  return imported(text, read_csv_series, options);
}

TEST(CsvSeries, FlagsNameColumnsAndUnits) {
  const std::string right = "rate 1000: 1=3Mbit 501=4.5Mbit; ";
  for (const char* text : {"0\t3\n0.5\t4.5\n", "0 3\n  0.5   4.5\n", "0;3\r\n0,5;4,5\r\n",
                           "# log 7\n0,3\n0.5,4.5\n", "Drive 7, part two\nwhen,dl\n0,3\n0.5,4.5\n"})
    EXPECT_EQ(imported_with(text, {"time=1:s", "rate=2:Mbit/s"}), right) << text;
  EXPECT_EQ(imported_with("When,DL,UL\n0,3,1\n500,4.5,1\n", {"time=when:ms", "rate=DL:Mbps"}), right);
  EXPECT_EQ(imported_with("time_s,dl_mbps,loss\n0,3,1\n0.5,4.5,1\n", {"rate=dl_mbps", "loss=none"}), right);
  EXPECT_EQ(imported_with("2025-03-01 23:59:59.5 3\n2025-03-02 00:00:00 4.5\n", {"time=2", "rate=3:Mbps"}),
            right);
  EXPECT_EQ(imported("time_s,rate_mbps,loss\n0,3,x\n0.5,4.5,y\n", read_csv_series, {.effect = Effect::rate}),
            right);
  EXPECT_TRUE(
      contains(refusal([] { imported("0\t3\n1\t4\n"); }), "--column time=1:s --column rate=2:Mbit/s"));
  EXPECT_TRUE(
      contains(refusal([] { imported_with("NaN,3\n1,4\n", {"time=1:s", "rate=2:Mbps"}); }), "in.csv:1:"));
  EXPECT_TRUE(contains(refusal([] { imported_with("t (s),DL [kbps]\n0,3\n", {"rate=DL:Mbps"}); }),
                       "is in kbps, and --column says Mbps"));
  EXPECT_TRUE(contains(refusal([] { imported_with("t (s),rate (kbps)\n0,3\n", {"rtt=Pong"}); }), "'Pong'"));
  EXPECT_EQ(imported("time,dl rate\n,Mbps\n10:00:00,3\n10:00:00.5,4.5\n"), right);
  EXPECT_TRUE(contains(refusal([] { imported("TIME_S,DL_RATE_MBPS,DELAY_MS\n0,1,2\n"); }), "bits or bytes"));
  EXPECT_TRUE(contains(refusal([] { imported("when,dl\n0,3\n"); }), "'when', 'dl'"));
  EXPECT_TRUE(
      contains(refusal([] { imported_with("0,3\n", {"time=1:s", "rate=3:Mbps"}); }), "its 2 columns"));
}

TEST(CsvSeries, KnowsAWordWithinALongerNameAndHalvesARoundTrip) {
  EXPECT_EQ(imported("gps_time_s,dlThroughputKbps,avg_rtt_ms,delay_jitter_ms,frame_rate\n0,700,42,1,25\n1,"
                     "800,48,1,25\n"),
            "rate 2000: 1=700kbit 1001=800kbit; delay 2000: 1=21ms 1001=24ms; ");
  EXPECT_EQ(imported("t (s),rtt (ms),delay (ms)\n0,50,10\n1,50,10\n"), "delay 2000: 1=10ms; ");
  EXPECT_TRUE(contains(refusal([] { imported("time_s,dl_rate_mbps,ul_rate_mbps\n0,1,2\n"); }),
                       "--column 'rate=dl_rate_mbps'"));
}

TEST(CsvSeries, ReadsTheUsualSpellingsOfDates) {
  for (const auto& [first, second] : std::vector<std::pair<std::string, std::string>>{
           {"2025/01/31 23:59:59", "2025/02/01 00:00:01"},
           {"31.01.2025 23:59:59", "01.02.2025 00:00:01"},
           {"31/01/2025 23:59:59", "01/02/2025 00:00:01"},
           {"1/31/2025 11:59:59 PM", "2/1/2025 12:00:01 AM"},
           {"1/31/25 23:59:59", "2/1/25 00:00:01"},
           {"03/04/2025 10:00:00", "03/04/2025 10:00:02"},
           {"31-Jan-2025 23:59:59", "01-Feb-2025 00:00:01"},
           {"Fri, 31 Jan 2025 23:59:59 GMT", "Sat, 01 Feb 2025 00:00:01 GMT"},
           {"Fri Jan 31 23:59:59 UTC 2025", "Sat Feb  1 00:00:01 UTC 2025"},
           {"Fri Jan 31 23:59:59 CET 2025", "Sat Feb  1 00:00:01 CET 2025"},
           {"Feb 28 23:59:59", "Mar  1 00:00:01"},
           {"Jan 31 23:59:59", "Feb  1 00:00:01"},
           {"2025.01.31_23.59.59", "2025.02.01_00.00.01"},
           {"20250131T235959Z", "20250201T000001Z"},
           {"2025-01-31 23:59:59 +0000", "2025-02-01 01:00:01 +0100"},
           {"1738367999", "1738368001"},
           {"1738367999000", "1738368001000"},
           {"1738367999000000000", "1738368001000000000"}})
    EXPECT_EQ(imported(fmt::format("time;delay_ms\n{};1\n{};2\n", first, second)),
              "delay 4000: 1=1ms 2001=2ms; ")
        << first;
  EXPECT_EQ(imported("Date,Time,delay_ms\n2025-01-31,23:59:59,1\n2025-02-01,00:00:01,2\n"),
            "delay 4000: 1=1ms 2001=2ms; ");
  const std::string open = "time,delay_ms\n01/02/2025 23:59:59,1\n02/02/2025 00:00:01,2\n";
  EXPECT_TRUE(contains(refusal([&] { imported(open); }), "--dates day-first"));
  EXPECT_EQ(imported(open, read_csv_series, {.dates = DateOrder::day_first}), "delay 4000: 1=1ms 2001=2ms; ");
}

TEST(CsvSeries, OtherToolsOutputIsNamed) {
  EXPECT_TRUE(contains(
      refusal([] {
        imported("PING b (10.0.0.2) 56(84) bytes of data.\n64 bytes from b: icmp_seq=1 ttl=64 time=0.1 ms\n");
      }),
      "it is ping's output; give a table"));
  EXPECT_TRUE(contains(
      refusal([] {
        imported("[ ID] Interval    Transfer   Bitrate\n[  5] 0.00-1.00 sec  1 MBytes  8 Mbits/sec\n");
      }),
      "it is iperf3's output"));
}

}  // namespace
}  // namespace linksmith
