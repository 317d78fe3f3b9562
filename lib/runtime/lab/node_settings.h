// Sets the sysctls and NAT of the calling thread's network namespace. Failures throw an Error.
#pragma once

#include <cstdint>
#include <string>

#include "model/topology/node.h"

namespace linksmith::inline lab {

// The sysctl's file under /proc/sys.
std::string sysctl_path(std::string name);
// The names and values that every node gets.
std::vector<std::pair<std::string, std::string>> protocol_sysctls(bool forwards, bool ipv6);
// nftables rules that masquerade traffic leaving by `outside` and admit only replies. With `dmz`, all other
// inbound traffic is forwarded to that address.
std::string nat_rules(const std::string& outside, const std::optional<IpAddress>& dmz);

// Call before adding interfaces. A new namespace inherits some of these sysctls from the host.
void set_up_protocols(bool forwards, bool ipv6);
void apply_sysctl(const Sysctl& sysctl);
// Raises the maximum of tcp_rmem and tcp_wmem, unless `node` (which may be null) sets that sysctl itself.
void allow_tcp_buffers(std::uint64_t bytes, const Node* node);
// Applies nat_rules().
void masquerade(const std::string& outside, const std::optional<IpAddress>& dmz);

// Flushes the dynamic entries from the ARP cache.
void forget_neighbours();

}  // namespace linksmith::inline lab
