// Describes checks in words, for all report formats.
#pragma once

#include <string>
#include <vector>

#include "tools/verify/verification.h"

namespace linksmith::verify {

// Such as "wan client->server", or "at 10s: wan client->server".
std::string place_of(const Check& check);
std::string name_of_test(const Check& check);
// The expected and measured values, if the check did not pass, and its reason.
std::string details_of(const Check& check);

// A finding in a report. Checks with the same message share one line.
struct ReportLine {
  Verdict verdict;
  std::string text;
};
// Failures come last.
std::vector<ReportLine> report_lines(std::span<const Check> checks);

// A row of the results table. Paths with only connectivity and latency checks are omitted if others have
// more.
struct PathRow {
  static constexpr std::size_t names = 2;  // the number of cells before the figures
  static std::vector<std::string> headings();

  std::vector<std::string> cells;
  std::vector<std::optional<Verdict>> verdicts;  // by cell
};
std::vector<PathRow> rows_of(std::span<const Check> checks);

// Such as "3 passed, 1 failed, 0 inconclusive, 0 skipped".
std::string counts_of(std::span<const Check> checks);
std::string what_was_measured(const Verification& verification);

}  // namespace linksmith::verify
