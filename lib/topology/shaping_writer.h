// Writes a direction's keys, patterns and flow rules as YAML that reads back as the same.
#pragma once

#include <yaml-cpp/emitter.h>

#include <filesystem>

#include "shape/shaping.h"

namespace linksmith {

// Files go by their absolute paths, or by their bare names if they are in the directory `home`.
void emit_shaping(YAML::Emitter& out, const Shaping& shaping, const std::filesystem::path& home);
// As entries of a map that is open.
void emit_action(YAML::Emitter& out, const Action& action, const std::filesystem::path& home);

}  // namespace linksmith
