// Reads a plan's policies. Its chains must have been read. Both throw an InputError with the place.
#pragma once

#include "shadow/plan.h"
#include "topology/yaml_file.h"

namespace linksmith::shadow {

Policy read_policy(const YamlEntry& entry, const Plan& plan);

FunctionId function_named(const std::string& name, const Place& place, const Plan& plan);

}  // namespace linksmith::shadow
