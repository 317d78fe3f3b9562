// Between an evaluation and the lines of JSON in which a tool gives it. docs/tools.md has them.
#pragma once

#include <span>
#include <string>
#include <utility>

#include "tools/bench/record.h"

namespace linksmith::bench {

// Each line comes with its seconds since `evaluation.began`, at which the tool started. A line that is not
// of the protocol, or one too many, becomes the failure, unless there is one.
void read_tool_lines(std::span<const std::pair<double, std::string>> lines, Evaluation& evaluation);

// Adds the mean and the greatest of each series as metrics. They are of the samples that cover time between
// `from` and `to` alone, if there are any, and so of the load and not of a prober's start.
void summarise_series(Evaluation& evaluation, double from, double to);

// Without its series.
std::string tool_lines_of(const Evaluation& evaluation);

}  // namespace linksmith::bench
