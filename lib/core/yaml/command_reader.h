// Reads a command line from YAML. Both functions throw an InputError with the entry's FILE:LINE.
#pragma once

#include <string>
#include <vector>

#include "core/yaml/yaml_file.h"

namespace linksmith::inline yaml {

// Returns the entry's text. Also accepts a lone unquoted {name}, which YAML parses as a map.
std::string template_in(const YamlEntry& entry);

// Accepts a list of arguments, or a string that is split into words as a shell would.
std::vector<std::string> read_command(const YamlEntry& entry);

}  // namespace linksmith::inline yaml
