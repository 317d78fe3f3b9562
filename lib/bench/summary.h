// A plan and its results, for a terminal.
#pragma once

#include <string>

#include "bench/player.h"

namespace linksmith::bench {

std::string summary_of(const Results& results);

// The trials of one repeat, and the time that all will take.
std::string plan_as_text(const Outline& outline);
std::string plan_as_json(const Outline& outline);

// Such as "2 h 05 min" or "40 s".
std::string rough_time(Duration time);

}  // namespace linksmith::bench
