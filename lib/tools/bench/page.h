// The report: one HTML file that needs no other. report.js draws it.
#pragma once

#include <string>

#include "tools/bench/profile.h"

namespace linksmith::bench {

std::string report_page(const Results& results);

}  // namespace linksmith::bench
