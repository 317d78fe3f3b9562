// Reads a plan's conditions, with the shipped ones to draw on.
#pragma once

#include "core/yaml/yaml_file.h"
#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// All throw an InputError with the place.

// `entry` is null if the plan names none, which means all that are shipped. Every node gets `sysctls`.
std::vector<Condition> read_conditions(const YamlEntry* entry, const std::filesystem::path& directory,
                                       const std::vector<Sysctl>& sysctls);

// A condition's or a host's, which goes into file names, commands and the log.
std::string checked_plain_name(const std::string& text, const Place& place);

Inputs read_inputs(const YamlEntry& entry);

}  // namespace linksmith::matrix
