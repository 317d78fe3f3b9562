// The option --out of the commands that keep their results in a folder.
#pragma once

#include <optional>

#include "command_line.h"
#include "report/results_folder.h"

namespace linksmith {

// The folder that --out gives, or else `name` with a timestamp.
std::filesystem::path results_folder(const CommandLine& line, const std::string& name);

// Returns nullopt without --out, for a command that stores results only on request.
std::optional<ResultsFolder> folder_if_asked(const CommandLine& line,
                                             std::initializer_list<const char*> others = {});

}  // namespace linksmith
