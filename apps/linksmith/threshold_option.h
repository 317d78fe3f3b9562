// --threshold, for the commands that compare their results with earlier ones.
#pragma once

#include "command_line.h"
#include "core/units.h"

namespace linksmith {

inline void add_threshold_option(CommandLine& line) {
  line.option("threshold", "SHARE",
              "the least difference from the earlier results that matters (default: 5%)");
}

// Returns the threshold as a fraction.
inline double threshold_of(const CommandLine& line) {
  return line.read("threshold", parse_probability).value_or(Probability{0.05}).fraction;
}

}  // namespace linksmith
