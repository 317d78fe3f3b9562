// The output of a dry run: the trials that an outline would run, and how long they would take.
#pragma once

#include <string>

#include "tools/bench/outline.h"

namespace linksmith::bench {

// Lists the trials of one repeat, and the estimated time for all repeats.
std::string plan_as_text(const Outline& outline);
std::string plan_as_json(const Outline& outline);

// Formats a duration coarsely, such as "2 h 05 min" or "40 s".
std::string rough_time(Duration time);

}  // namespace linksmith::bench
