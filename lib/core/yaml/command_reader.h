// Reads a command from YAML. Both throw an InputError with the entry's place.
#pragma once

#include <string>
#include <vector>

#include "core/yaml/yaml_file.h"

namespace linksmith::inline yaml {

// The entry's text, which may be a lone {name} without quotes, although YAML makes a map of that.
std::string template_in(const YamlEntry& entry);

// A list of arguments, or words as a shell would part them.
std::vector<std::string> read_command(const YamlEntry& entry);

}  // namespace linksmith::inline yaml
