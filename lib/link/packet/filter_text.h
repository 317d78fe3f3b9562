// What linksmith reads in a libpcap expression before libpcap does: the headers that it names, and the names
// of hosts and networks, for which libpcap would ask the machine's resolver.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "link/packet/frame_view.h"
#include "link/packet/ip_address.h"

namespace linksmith::inline packet {

// An expression, and what it must be shown.
struct ViewedFilter {
  std::string text;
  NamedHeaders named;
};

// libpcap's `vlan`, `mpls` and `pppoes` move the offsets of all later terms, and of no earlier one. This
// turns them into plain tests, so that every term sees through those headers.
ViewedFilter for_frame_view(std::string_view expression);

// Gives a node's addresses, or for `is_network` a link's subnets. Throws an InputError for an unknown name.
using NameLookup = std::function<std::vector<Prefix>(const std::string& name, bool is_network)>;

// The expression with addresses in place of its names. Throws an InputError for a name that cannot have any.
std::string with_addresses(std::string_view expression, const NameLookup& look_up);

}  // namespace linksmith::inline packet
