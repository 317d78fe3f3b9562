// A benchmark's results, for a terminal.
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

// One for each of the tester's tests that has results. `document` is from json_of_results().
std::vector<TitledTable> tester_tables(const Json& document);

// A line on whether the tests follow RFC 2544; empty if that was not asked for.
std::string compliance_text(const Json& document);

std::string summary_of(const Results& results);

}  // namespace linksmith::bench
