// What `verify` and `run --verify` share: the options that say how to check.
#pragma once

#include <optional>

#include "command_line.h"
#include "tools/verify/session.h"

namespace linksmith {

void add_check_options(CommandLine& line);
// The first of them that was given.
std::optional<std::string_view> given_check_option(const CommandLine& line);

verify::Standards standards_of(const CommandLine& line, verify::Mode mode);
verify::ReportFiles report_files_of(const CommandLine& line);

}  // namespace linksmith
