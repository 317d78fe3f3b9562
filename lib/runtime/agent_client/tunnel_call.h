// The calling end of a tunnel. It is not in the agent's folder, because the static agent cannot look up host
// names.
#pragma once

#include <string>

#include "runtime/agent/tunnel.h"

namespace linksmith::inline agent_client {

// Opens the client's socket, and waits until the server has answered a handshake.
Descriptor connect_tunnel_socket(const std::string& host, std::uint16_t port, TunnelCipher& cipher);

}  // namespace linksmith::inline agent_client
