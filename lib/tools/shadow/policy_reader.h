// Reads a plan's policies, after its chains. Both functions throw an InputError with the file and line.
#pragma once

#include "core/yaml/yaml_file.h"
#include "tools/shadow/plan.h"

namespace linksmith::shadow {

Policy read_policy(const YamlEntry& entry, const Plan& plan);

FunctionId function_named(const std::string& name, const Place& place, const Plan& plan);

}  // namespace linksmith::shadow
