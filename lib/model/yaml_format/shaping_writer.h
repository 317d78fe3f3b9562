// Writes a direction's keys, patterns and flow rules as YAML that reads back as the same.
#pragma once

#include <yaml-cpp/emitter.h>

#include <filesystem>

#include "link/shaping.h"
#include "model/yaml_format/writers.h"

namespace linksmith::inline yaml_format {

void emit_shaping(YAML::Emitter& out, const Shaping& shaping, const FileNamer& name_file);
// As entries of a map that is open.
void emit_action(YAML::Emitter& out, const Action& action, const FileNamer& name_file);

}  // namespace linksmith::inline yaml_format
