// What a pattern holds, for people and for scripts.
#pragma once

#include <cstdio>
#include <string>

#include "link/pattern/pattern.h"

namespace linksmith::inline report {

std::string pattern_as_text(const Pattern& pattern);

// Written as it goes, since there may be hundreds of millions of positions.
void write_pattern_json(const Pattern& pattern, std::FILE* out);

}  // namespace linksmith::inline report
