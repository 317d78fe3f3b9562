// What the subcommands of `ctl` share.
#pragma once

#include "command_line.h"
#include "rpc/protocol.h"

namespace linksmith {

// --forward and --reverse.
void add_direction_options(CommandLine& line);
// The `link` and `direction` of a method, from the first operand if there is one and those options.
Json link_params(const CommandLine& line);

int ctl_capture(Arguments arguments);

}  // namespace linksmith
