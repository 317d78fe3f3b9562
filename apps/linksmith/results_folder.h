// Where a command that takes --out keeps its results.
#pragma once

#include <filesystem>

#include "command_line.h"

namespace linksmith {

// That of --out, or else `name` with the time.
std::filesystem::path results_folder(const CommandLine& line, const std::string& name);

}  // namespace linksmith
