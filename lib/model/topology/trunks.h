// Ties the links on a port to the rate of its trunk.
#pragma once

#include "model/topology/topology.h"

namespace linksmith::inline topology {

// The port at which a direction enters, as in PortName::device; empty if there is none.
std::string device_at(const Topology& topology, std::uint32_t direction);

// Whether a link that has not been removed is on this port.
bool has_port(const Topology& topology, const std::string& device);

// Sets Conditions::trunk in every direction. Throws an InputError for a trunk whose port no link has, and for
// a direction that would be under two rates.
void join_trunks(Topology& topology);

}  // namespace linksmith::inline topology
