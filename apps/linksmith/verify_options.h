// The check options, which `verify` and `run --verify` share.
#pragma once

#include <optional>

#include "command_line.h"
#include "tools/verify/session.h"

namespace linksmith {

void add_check_options(CommandLine& line);
// The name of the first check option that was given, if any.
std::optional<std::string_view> given_check_option(const CommandLine& line);

verify::VerifySettings verify_settings_of(const CommandLine& line, verify::Mode mode);
verify::ReportFiles report_files_of(const CommandLine& line);

}  // namespace linksmith
