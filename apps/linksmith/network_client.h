// Connects a subcommand to a running network's control socket.
#pragma once

#include <string>

#include "command_line.h"
#include "core/rpc/client.h"

namespace linksmith {

// Adds --name.
void add_network_option(CommandLine& line);
// Connects to the network that --name gives, or else to the enclosing network or the only running one.
RpcClient connect_network(const CommandLine& line);

}  // namespace linksmith
