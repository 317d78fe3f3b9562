// The subcommands. Each takes the arguments after its name, and returns the exit status or throws an Error.
#pragma once

#include "command_line.h"

namespace linksmith {

// The exit status when `run -- COMMAND` or `exec` itself fails. Statuses 1 to 3 could come from COMMAND.
inline constexpr int own_failure = 125;

int exec_command(Arguments arguments);
int ctl_command(Arguments arguments);
int top_command(Arguments arguments);
int run_command(Arguments arguments);
int replay_command(Arguments arguments);
int verify_command(Arguments arguments);
int bench_command(Arguments arguments);
int matrix_command(Arguments arguments);
int shadow_command(Arguments arguments);
int shrink_command(Arguments arguments);
int load_command(Arguments arguments);
int doctor_command(Arguments arguments);
int selftest_command(Arguments arguments);
int pattern_command(Arguments arguments);
int topology_command(Arguments arguments);

}  // namespace linksmith
