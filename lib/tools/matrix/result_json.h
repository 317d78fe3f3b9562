// Results as JSON. A heavy header: include it only from source files.
#pragma once

#include "report/json.h"
#include "tools/matrix/results.h"

namespace linksmith::matrix {

Json json_of_conditions(const Plan& plan);
Json json_of_run(const Run& run);
// Without its runs.
Json json_of_cell(const Cell& cell);
// Without its cells.
Json json_of_whole(const Results& results);

}  // namespace linksmith::matrix
