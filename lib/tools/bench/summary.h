// Formats a benchmark's results for a terminal.
#pragma once

#include <string>

#include "core/json.h"
#include "report/table.h"
#include "tools/bench/profile.h"

namespace linksmith::bench {

struct TitledTable {
  std::string title;
  Table table;
};

// Returns a table for each of the tester's tests that has results. `document` is from json_of_results().
std::vector<TitledTable> tester_tables(const Json& document);

// A line that says whether the tests comply with RFC 2544. Empty if compliance was not requested.
std::string compliance_text(const Json& document);

std::string summary_of(const Results& results);

}  // namespace linksmith::bench
