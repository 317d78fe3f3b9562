// The figures of a running network as tables, for `top` and `ctl stats`.
#pragma once

#include <cstdint>
#include <string>
#include "core/json.h"

namespace linksmith::inline report {

// The result of `stats`, with a row for each direction and each rule. To fit, it leaves out the quietest rows
// and the columns that matter least, and shortens names; a figure is never cut.
std::string stats_as_text(const Json& stats, std::size_t lines = SIZE_MAX, std::size_t columns = SIZE_MAX);

}  // namespace linksmith::inline report
