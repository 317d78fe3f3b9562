// Preprocesses a libpcap expression. It finds which headers the expression refers to, and resolves host and
// network names, which libpcap would otherwise pass to the system resolver.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "link/packet/frame_view.h"
#include "link/packet/ip_address.h"

namespace linksmith::inline packet {

// A rewritten expression, and the headers that its FrameView must keep.
struct ViewedFilter {
  std::string text;
  NamedHeaders named;
};

// libpcap's `vlan`, `mpls` and `pppoes` shift the offsets of later terms, but not of earlier ones. This
// rewrites them as plain byte tests, so that every term sees through those headers.
ViewedFilter for_frame_view(std::string_view expression);

// Gives a node's addresses, or for `is_network` a link's subnets. Throws an InputError for an unknown name.
using NameLookup = std::function<std::vector<Prefix>(const std::string& name, bool is_network)>;

// Replaces the names in the expression with addresses. Throws an InputError for a name that has none.
std::string with_addresses(std::string_view expression, const NameLookup& look_up);

}  // namespace linksmith::inline packet
