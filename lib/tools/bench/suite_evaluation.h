// The tester's results as a prober's: metrics for the aggregates, and every trial in the detail.
#pragma once

#include "tools/bench/record.h"
#include "tools/bench/suite.h"

namespace linksmith::bench {

inline constexpr std::string_view tester_tool = "tester";

Evaluation evaluation_of(const SuiteResult& result, const TesterSettings& settings);

}  // namespace linksmith::bench
