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

// The result of `stats`, with a row for each direction. If there are over `most_rows`, the busiest are shown.
std::string stats_as_text(const Json& stats, std::size_t most_rows);

}  // namespace linksmith
