// Writes a direction's keys, patterns and rules as YAML that reads back to the same settings.
#pragma once

#include <yaml-cpp/emitter.h>

#include <filesystem>

#include "link/shaping.h"
#include "model/yaml_format/writers.h"

namespace linksmith::inline yaml_format {

void emit_shaping(YAML::Emitter& out, const Shaping& shaping, const FileNamer& name_file);
// Emits the action's entries into a map that the caller has opened.
void emit_action(YAML::Emitter& out, const Action& action, const FileNamer& name_file);

}  // namespace linksmith::inline yaml_format
