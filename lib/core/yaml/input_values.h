// The named values that outlines and plans put into their commands, and `--set` for changing them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/yaml/yaml_file.h"

namespace linksmith::inline yaml {

// The entries of a map such as `inputs` or `env`. Throws an InputError for one that is very large, since
// every trial or node gets a copy.
std::vector<YamlEntry> named_values_in(const YamlEntry& map);

// `settings` are NAME=VALUE. Throws an InputError for a name that is not among `names`, or comes twice.
std::map<std::string, std::string> read_input_settings(std::span<const std::string> settings,
                                                       std::span<const std::string> names);

}  // namespace linksmith::inline yaml
