// What an outline would do, and how long that would take.
#pragma once

#include <string>

#include "tools/bench/outline.h"

namespace linksmith::bench {

// The trials of one repeat, and the time that all will take.
std::string plan_as_text(const Outline& outline);
std::string plan_as_json(const Outline& outline);

// Such as "2 h 05 min" or "40 s".
std::string rough_time(Duration time);

}  // namespace linksmith::bench
