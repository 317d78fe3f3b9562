// Formats a matrix's results as JSON, CSV, JUnit XML, text or HTML.
#pragma once

#include "tools/matrix/results.h"

namespace linksmith::matrix {

std::string results_as_json(const Results& results);
// A row for each run.
std::string results_as_csv(const Results& results);
// A test case for each cell.
std::string results_as_junit(const Results& results);
std::string results_as_text(const Results& results);
std::string results_as_page(const Results& results);

}  // namespace linksmith::matrix
