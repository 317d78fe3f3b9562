// What the subcommands of `ctl` share.
#pragma once

#include "command_line.h"
#include "core/rpc/client.h"

namespace linksmith {

// --forward and --reverse.
void add_direction_options(CommandLine& line);
// The `link` and `direction` of a method, from the first operand if there is one and those options.
Json link_params(const CommandLine& line);

// The files that its topology came from.
std::vector<std::filesystem::path> inputs_of(RpcClient& network);

int ctl_capture(Arguments arguments);

}  // namespace linksmith
