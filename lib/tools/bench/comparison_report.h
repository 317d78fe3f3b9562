// A comparison for a terminal, for a script and for a browser.
#pragma once

#include <string>

#include "report/report.h"
#include "tools/bench/comparison.h"

namespace linksmith::bench {

std::string comparison_as_text(const Comparison& comparison);
std::string comparison_as_json(const Comparison& comparison);
std::string comparison_as_page(const Comparison& comparison);
Report report_of(const Comparison& comparison);

}  // namespace linksmith::bench
