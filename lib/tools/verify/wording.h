// Checks in words, for all the forms of a report.
#pragma once

#include <string>
#include <vector>

#include "tools/verify/verification.h"

namespace linksmith::verify {

// Such as "wan client->server", or "at 10s: wan client->server".
std::string place_of(const Check& check);
std::string name_of_test(const Check& check);
// The values, if it did not pass, and the reason.
std::string account_of(const Check& check);

// Checks that say the same are told once.
struct Remark {
  Verdict verdict;
  std::string text;
};
// With the failures last.
std::vector<Remark> remarks_on(std::span<const Check> checks);

// One for each path that has more than connectivity and latency to show.
struct PathRow {
  static constexpr std::size_t names = 2;  // the cells before the figures
  static std::vector<std::string> headings();

  std::vector<std::string> cells;
  std::vector<std::optional<Verdict>> verdicts;  // by cell
};
std::vector<PathRow> rows_of(std::span<const Check> checks);

// Such as "3 passed, 1 failed, 0 inconclusive, 0 skipped".
std::string counts_of(std::span<const Check> checks);
std::string what_was_measured(const Verification& verification);

}  // namespace linksmith::verify
