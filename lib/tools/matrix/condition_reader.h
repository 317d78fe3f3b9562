// Reads a plan's conditions, which may refer to the conditions shipped with linksmith.
#pragma once

#include "core/yaml/yaml_file.h"
#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// Every function throws an InputError with the location in the plan.

// A null `entry` selects all the shipped conditions. `sysctls` are the defaults for every node.
std::vector<Condition> read_conditions(const YamlEntry* entry, const std::filesystem::path& directory,
                                       const std::vector<Sysctl>& sysctls);

// Validates the name of a condition or a host, which must be safe in file names, commands and the log.
std::string checked_plain_name(const std::string& text, const Place& place);

Inputs read_inputs(const YamlEntry& entry);

}  // namespace linksmith::matrix
