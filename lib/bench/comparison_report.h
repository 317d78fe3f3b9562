// A comparison for a terminal, for a script and for a browser.
#pragma once

#include <string>

#include "bench/comparison.h"

namespace linksmith::bench {

std::string comparison_as_text(const Comparison& comparison);
std::string comparison_as_json(const Comparison& comparison);
std::string comparison_as_page(const Comparison& comparison);

}  // namespace linksmith::bench
