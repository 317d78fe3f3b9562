// Makes a process one of a node's.
#pragma once

#include <string>
#include <vector>

#include "core/descriptor.h"

namespace linksmith::inline lab {

// From then on, the process's children belong to the lab, and end with it. `namespaces` are as
// Lab::entrance_to() gives them. The process must have one thread. Throws a RunError.
void join_lab(const std::vector<Descriptor>& namespaces);

// For such a child: it gets the node's network, host name, /etc/hosts, /proc and /sys. Other processes see
// none of that. Throws a RunError.
void enter_node(int network_namespace, const std::string& name, const std::string& hosts);

// The calling thread's, such as "net".
Descriptor open_namespace(const std::string& kind);

}  // namespace linksmith::inline lab
