// An encrypted IP-over-UDP tunnel between network namespaces on two machines. Each packet is one datagram, so
// it sees the real path's delay, rate and loss. Neither machine's own routes or firewall change.
#pragma once

#include <cstdint>
#include <string>

#include "core/descriptor.h"
#include "runtime/agent/tunnel_cipher.h"

namespace linksmith::inline agent {

// All functions but run_tunnel() throw a RunError. Sockets open in the calling thread's network namespace.

void enlarge_tunnel_buffers(int socket);
// Opens the server's socket, on a port that the kernel chooses and that is returned in `port`.
Descriptor open_tunnel_socket(std::uint16_t& port);

// Creates a TUN interface with the IPv4 addresses `own` and `peer`, and optionally a default route by `peer`.
Descriptor open_tunnel_interface(const std::string& own, const std::string& peer, bool is_default_route);

// Forwards packets until the process is killed. The server replies to the source address of the first
// authenticated datagram.
[[noreturn]] void run_tunnel(int interface, int socket, TunnelCipher& cipher, bool is_server);

}  // namespace linksmith::inline agent
