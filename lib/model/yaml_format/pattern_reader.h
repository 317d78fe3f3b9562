// Reads a `patterns` list: files, inline patterns, how each applies, and what its triggers do.
#pragma once

#include <vector>

#include "link/shaping.h"
#include "model/yaml_format/change_reader.h"

namespace linksmith::inline yaml_format {

// Throws an InputError with the source location.
std::vector<PatternUse> read_patterns(const YamlEntry& list, KeyFiles& files, KeyExtras& extras);

}  // namespace linksmith::inline yaml_format
