// A benchmark's report, as one self-contained HTML file. report.js draws the charts.
#pragma once

#include <string>

#include "tools/bench/profile.h"

namespace linksmith::bench {

std::string report_page(const Results& results);

}  // namespace linksmith::bench
