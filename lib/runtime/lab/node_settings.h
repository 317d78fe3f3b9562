// The sysctls and the firewall of the network namespace that the thread is in. All throw an Error.
#pragma once

#include <cstdint>
#include <string>

#include "model/topology/node.h"

namespace linksmith::inline lab {

// Its file under /proc/sys.
std::string sysctl_path(std::string name);
// The names and values that every node gets.
std::vector<std::pair<std::string, std::string>> protocol_sysctls(bool forwards, bool ipv6);
// For nft: what leaves by `outside` gets its address, and only answers come in; or all else too, to `dmz`.
std::string nat_rules(const std::string& outside, const std::optional<IpAddress>& dmz);

// For before it has interfaces. A new namespace inherits some of these from the host.
void set_up_protocols(bool forwards, bool ipv6);
void apply_sysctl(const Sysctl& sysctl);
// Raises the limits up to which TCP grows its buffers, but for those that `node`, if there is one, sets
// itself.
void allow_tcp_buffers(std::uint64_t bytes, const Node* node);
// Applies nat_rules().
void masquerade(const std::string& outside, const std::optional<IpAddress>& dmz);

// Those that ARP has found, so that it asks again.
void forget_neighbours();

}  // namespace linksmith::inline lab
