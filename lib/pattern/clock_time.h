// Times of day and dates, as loggers and spreadsheets write them in a series.
#pragma once

#include <optional>
#include <string>

#include "base/quantities.h"

namespace linksmith {

// Reads 10:00:01.5, 00:01.5 (minutes and seconds) or 2024-01-31 10:00:01.5, the last also with a T and a
// zone. Nothing if the text has no colon; throws InputError for any other form.
std::optional<Duration> read_clock_time(const std::string& text);

}  // namespace linksmith
