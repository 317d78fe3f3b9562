// Converts the tester's results to a prober's evaluation: metrics to aggregate, and every trial in `detail`.
#pragma once

#include "tools/bench/record.h"
#include "tools/bench/suite.h"

namespace linksmith::bench {

inline constexpr std::string_view tester_tool = "tester";

Evaluation evaluation_of(const SuiteResult& result, const TesterSettings& settings);

}  // namespace linksmith::bench
