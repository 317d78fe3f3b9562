// The probers that wrap other programs. Each runs as a job, and throws if it has no result.
#pragma once

#include "runtime/agent/tool.h"

namespace linksmith::inline agent {

void probe_with_ping(const ToolValues& inputs);
void probe_with_iperf3(const ToolValues& inputs);

}  // namespace linksmith::inline agent
