// The operations of `linksmith ctl` that take more than one call of a control method.
#pragma once

#include <filesystem>
#include <string>

#include "core/rpc/client.h"

namespace linksmith::inline control {

// The reply to `status`, plus the network's socket path and PID. A network that is starting or suspended does
// not reply; then this prints a warning and returns little more than the name.
Json status_at(const std::filesystem::path& socket);

// Asks the network to stop, and returns its reply. Waits for the network's process to exit, unless this
// process runs under that network.
Json stop_network(RpcClient& network);

// Copies the pcap stream that the method `capture` gave to `output`, until `end`, a stop signal or the end of
// the network. `path` names the output in errors. Throws a RunError if frames were lost.
void copy_capture(RpcClient& network, const Descriptor& frames, const Descriptor& output,
                  const std::string& path, Time end);

}  // namespace linksmith::inline control
