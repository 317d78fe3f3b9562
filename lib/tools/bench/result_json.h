// Converts a profile to one JSON document. This header is slow to compile: include it only from .cc files.
#pragma once

#include "report/json.h"
#include "tools/bench/aggregate.h"

namespace linksmith::bench {

Json json_of_inputs(const Inputs& inputs);
Json json_of_figure(const Figure& figure);
Json json_of_aggregate(const Aggregate& aggregate);

// docs/profiles.md describes the fields.
Json json_of_results(const Results& results);

}  // namespace linksmith::bench
