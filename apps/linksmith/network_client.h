// What the commands share that work on a running network.
#pragma once

#include <string>

#include "command_line.h"
#include "core/rpc/client.h"

namespace linksmith {

// --name.
void add_network_option(CommandLine& line);
// To the network of that name, the one that the command runs under, or the only one.
RpcClient connect_network(const CommandLine& line);

}  // namespace linksmith
