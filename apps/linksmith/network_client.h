// What the commands share that work on a running network.
#pragma once

#include <string>

#include "command_line.h"
#include "rpc/client.h"

namespace linksmith {

// --name.
void add_network_option(CommandLine& line);
// To the network of that name, the one that the command runs under, or the only one.
RpcClient connect_network(const CommandLine& line);

// The result of `stats`, with a row for each direction and each rule. To fit, it leaves out the quietest rows
// and the columns that matter least, and shortens names; a figure is never cut.
std::string stats_as_text(const Json& stats, std::size_t lines = SIZE_MAX, std::size_t columns = SIZE_MAX);

}  // namespace linksmith
