// Moves a process into the namespaces of a lab's node.
#pragma once

#include <string>
#include <vector>

#include "core/descriptor.h"

namespace linksmith::inline lab {

// Afterwards, the process's new children belong to the lab and die with it. `namespaces` comes from
// Lab::handles_of(). The process must be single-threaded. Throws a RunError.
void join_lab(const std::vector<Descriptor>& namespaces);

// Call in a child forked after join_lab(). Gives it the node's network, host name, /etc/hosts, /proc and
// /sys, without affecting other processes. Throws a RunError.
void enter_node(int network_namespace, const std::string& name, const std::string& hosts);

// Opens the calling thread's namespace of the given kind, such as "net".
Descriptor open_namespace(const std::string& kind);

}  // namespace linksmith::inline lab
