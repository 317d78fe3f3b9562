// Joins two network namespaces on two machines: each IP packet crosses the real network between them as one
// encrypted UDP datagram, and so meets its delay, rate and loss. Neither machine's own routes or firewall
// change.
#pragma once

#include <cstdint>
#include <string>

#include "core/descriptor.h"
#include "runtime/agent/tunnel_cipher.h"

namespace linksmith::inline agent {

// All but ferry() throw a RunError. Sockets are of the namespace that the thread is in.

void make_room_for_bursts(int socket);
// On a port that the kernel chooses.
Descriptor open_tunnel_socket(std::uint16_t& port);
// Waits until the ferry at the other end has answered.
Descriptor call_tunnel_socket(const std::string& host, std::uint16_t port, TunnelCipher& cipher);

// An interface with the IPv4 address `own`, which leads to `peer`, or if `leads_everywhere` to all others.
Descriptor open_tunnel_interface(const std::string& own, const std::string& peer, bool leads_everywhere);

// Until the process is killed. The end that was called answers to wherever the first genuine datagram came
// from.
[[noreturn]] void ferry(int interface, int socket, TunnelCipher& cipher, bool was_called);

}  // namespace linksmith::inline agent
