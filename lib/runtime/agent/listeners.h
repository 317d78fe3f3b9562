// The built-in listeners. Each runs as a job until SIGTERM, and throws if its target is missing or vanishes.
#pragma once

#include "runtime/agent/tool.h"

namespace linksmith::inline agent {

void listen_to_process(const ToolValues& inputs);
void listen_to_host(const ToolValues& inputs);
void listen_to_interface(const ToolValues& inputs);
// Leaves capture.pcap in the folder that LINKSMITH_KEEP names.
void listen_with_capture(const ToolValues& inputs);
void listen_to_ovs(const ToolValues& inputs);

}  // namespace linksmith::inline agent
