
#include <fmt/format.h>

#include "support/refusal.h"
#include "support/scratch.h"
#include "tools/matrix/output_log.h"
#include "tools/matrix/records.h"

namespace linksmith::matrix {
namespace {

using namespace std::chrono_literals;

TEST(MatrixLog, SortsMoreThanFitsItsMemoryOrItsOpenFiles) {
  const Scratch files;
  LogSorter log(files.path("log"), 400);
  for (int i = 0; i < 5000; ++i) log.add(1us * (i * 1237 % 2500), std::to_string(i / 2500));
  log.finish();
  std::string expected;
  for (int i = 0; i < 5000; ++i) expected += fmt::format("0000000000.{:06} {}\n", i / 2, i % 2);
  EXPECT_EQ(content_of(files.path("log")), expected);
  EXPECT_EQ(files.names(), std::set<std::string>{"log"});
}

TEST(MatrixLog, RecordsAreCountedPlottedAndMergedHoweverTheyWereSaved) {
  const Scratch files;
  const std::string text =
      "\xef\xbb\xbf"
      "1700000002.25 n a:b sent size=10 kind=x\r\n# a comment\n\n"
      "  0.5\tn  other sent size=30\n"
      "12,5 n a:b sent\n"
      "1 n a:b\n"
      "1700000000000 n a:b sent\n" +
      std::string(100'000, '1') + "\n2 n a:b \x1b[2Jodd";
  LogSorter log(files.path("log"));
  RecordDigest digest(1'700'000'000s);
  std::vector<std::string> warnings;
  EXPECT_EQ(read_records({files.write("records", text), "client", "a:b", 1'700'000'000s, -1s,
                          [&](auto) { return &digest; }},
                         log, warnings),
            3U);
  log.finish();
  EXPECT_EQ(content_of(files.path("log")),
            "1700000000.500000 n other sent size=30 run=a:b\n1700000001.250000 n a:b sent size=10 "
            "kind=x\n1700000002.000000 n a:b  [2Jodd\n");
  EXPECT_EQ(warnings,
            std::vector<std::string>{"client: 4 of its lines of records were left out; the first is line 5: "
                                     "it does not begin with a time in seconds, such as 12.5"});
  FlowOutcome flow;
  digest.report(flow);
  EXPECT_EQ(flow.records.at("sent"), 2U);
  EXPECT_EQ(flow.curves.back().name, "sent size");
  EXPECT_EQ(flow.curves.back().points, (std::vector<std::array<double, 2>>{{0.5, 30}, {1.252, 10}}));
}

TEST(MatrixLog, RecordsPastTheLimitAreNotRead) {
  const Scratch files;
  const std::string path = files.write("records", "1 n a:b sent\n");
  std::filesystem::resize_file(path, 4 * gibibyte + 1);
  LogSorter log(files.path("log"));
  std::vector<std::string> warnings;
  EXPECT_EQ(read_records({path, "client", "a:b", 0s, 0s, [](auto) { return nullptr; }}, log, warnings), 0U);
  EXPECT_TRUE(contains(warnings.at(0), "over 4 GiB"));
}

TEST(MatrixLog, TheMergedOneBeginsWithItsVersion) {
  const Scratch files;
  merge_logs({files.write("only", "0000000001.000000 n a:b sent\n")}, files.path("log"), log_heading);
  EXPECT_EQ(content_of(files.path("log")), "# linksmith events version=1\n0000000001.000000 n a:b sent\n");
}

TEST(MatrixLog, OfLongOutputTheStartAndTheEndAreKept) {
  const Scratch files;
  OutputLog output(files.path("out"));
  for (const char letter : {'a', 'b', 'c', 'd', 'e', 'f'}) output.add(std::string(400 * kibibyte, letter));
  output.finish();
  EXPECT_TRUE(content_of(files.path("out")) ==
              std::string(400 * kibibyte, 'a') + std::string(112 * kibibyte, 'b') +
                  "\n[linksmith left out 1409024 bytes here]\n" + std::string(112 * kibibyte, 'e') +
                  std::string(400 * kibibyte, 'f'));
}

}  // namespace
}  // namespace linksmith::matrix
