// Converts between an Evaluation and the JSON lines that a tool prints. docs/tools.md defines the protocol.
#pragma once

#include <span>
#include <string>
#include <utility>

#include "tools/bench/record.h"

namespace linksmith::bench {

// Each line is paired with its time in seconds since the tool started (`evaluation.began`). An invalid line,
// or too many lines, sets `evaluation.failure` unless that is already set.
void read_tool_lines(std::span<const std::pair<double, std::string>> lines, Evaluation& evaluation);

// Adds each series' mean and maximum as metrics. Only samples between `from` and `to` count, so that the
// metrics describe the load and not a prober's start-up. If none lies wholly inside, overlapping ones count.
void summarise_series(Evaluation& evaluation, double from, double to);

// Formats the evaluation as protocol lines, omitting its time series.
std::string tool_lines_of(const Evaluation& evaluation);

}  // namespace linksmith::bench
