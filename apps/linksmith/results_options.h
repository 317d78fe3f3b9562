// The option --out of the commands that keep their results in a folder.
#pragma once

#include <optional>

#include "command_line.h"
#include "report/results_folder.h"

namespace linksmith {

// That of --out, or else `name` with the time.
std::filesystem::path results_folder(const CommandLine& line, const std::string& name);

// For a command that keeps nothing without --out.
std::optional<ResultsFolder> folder_if_asked(const CommandLine& line,
                                             std::initializer_list<const char*> others = {});

}  // namespace linksmith
