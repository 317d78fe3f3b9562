// Formats a pattern's contents as text or JSON.
#pragma once

#include <cstdio>
#include <string>

#include "link/pattern/pattern.h"

namespace linksmith::inline report {

std::string pattern_as_text(const Pattern& pattern);

// Streams the output, because a pattern may have hundreds of millions of positions.
void write_pattern_json(const Pattern& pattern, std::FILE* out);

}  // namespace linksmith::inline report
