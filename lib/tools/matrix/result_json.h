// Converts a matrix's results to JSON. This header is slow to compile: include it only from .cc files.
#pragma once

#include "report/json.h"
#include "tools/matrix/results.h"

namespace linksmith::matrix {

Json json_of_conditions(const Plan& plan);
Json json_of_run(const Run& run);
// Omits the cell's runs.
Json json_of_cell(const Cell& cell);
// The top-level fields, without the cells.
Json json_of_whole(const Results& results);

}  // namespace linksmith::matrix
