// Formats a running network's statistics as tables, for `top` and `ctl stats`.
#pragma once

#include <cstdint>
#include <string>

#include "core/json.h"

namespace linksmith::inline report {

// Formats the reply to the `stats` call, with a row per direction and per rule. To fit `lines` and `columns`,
// it drops the least busy rows and the least important columns, and shortens names. Numbers are never cut.
std::string stats_as_text(const Json& stats, std::size_t lines = SIZE_MAX, std::size_t columns = SIZE_MAX);

}  // namespace linksmith::inline report
