// Helpers that the subcommands of `ctl` share.
#pragma once

#include "command_line.h"
#include "core/rpc/client.h"

namespace linksmith {

// Adds --forward and --reverse.
inline constexpr std::size_t any_number = SIZE_MAX;  // of operands

void add_direction_options(CommandLine& line);
// Builds the RPC parameters `link` and `direction` from the first operand, if any, and those two options.
Json link_params(const CommandLine& line);

// The input files of the running network's topology.
std::vector<std::filesystem::path> inputs_of(RpcClient& network);

int ctl_capture(Arguments arguments);

}  // namespace linksmith
