// The subcommands of `linksmith bench`.
#pragma once

#include "command_line.h"

namespace linksmith {

int bench_compare_command(Arguments arguments);
int bench_export_command(Arguments arguments);
int bench_probe_command(Arguments arguments);

}  // namespace linksmith
