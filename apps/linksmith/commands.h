// The subcommands. Each takes the arguments after its name, and returns the exit status or throws an Error.
#pragma once

#include "command_line.h"

namespace linksmith {

int run_command(Arguments arguments);
int replay_command(Arguments arguments);
int verify_command(Arguments arguments);
int pattern_command(Arguments arguments);
int topology_command(Arguments arguments);

}  // namespace linksmith
