// Formats a comparison of two profiles as text, JSON or HTML.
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
