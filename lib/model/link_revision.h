// Adds VLAN links to the topology of a running network, and removes them.
//
// The directions' indices never change. A link is added in two steps: first it gets a place, which is a link
// with Link::is_removed and no effects, and then that place is revised like any other link.
#pragma once

#include "model/topology/topology.h"

namespace linksmith::inline model {

// Whether two VLAN links have the same nodes, ports and VLANs.
bool is_wired_alike(const Link& one, const Link& other);

// Returns the index of the place for `link`: that of a removed link with the same name and wiring, or else a
// new one. Throws an InputError unless the link has a port and a VLAN at each end.
std::size_t make_place(Topology& topology, const Link& link);

// What is left of a link after its removal: it is down, and its triggers do nothing. Throws an InputError
// unless it is a VLAN link between two ports.
Link remains_of(Link link);

// The topology as a file would have it, without the removed links.
Topology without_removed_links(Topology topology);

// Throws an InputError unless the names, ports and addresses of that topology would do in a file.
void check_as_file(const Topology& topology);

// A link that `ctl add` describes. Each list has one item for each end, or is empty for the default; one VLAN
// stands for both.
struct LinkWiring {
  std::vector<std::string> nodes;
  std::vector<std::string> ports;
  std::vector<std::string> vlans;
};

// The new link, without effects. Throws an InputError if it does not fit into the topology.
Link link_for(const Topology& topology, const std::string& name, LinkWiring wiring);

}  // namespace linksmith::inline model
