// Builds or reaches the network that a verification is about, and measures it.
#pragma once

#include <optional>
#include "runtime/control/running_network.h"
#include "tools/verify/networks/agent_network.h"
#include "tools/verify/session.h"

namespace linksmith::verify::inline networks {

// Where the topology first names a port, or a node with a `via`.
std::optional<Place> first_port(const Topology& topology);
std::optional<Place> first_via(const Topology& topology);

// In the session's mode. An external network must have a port or a `via`.
void measure_network(Session& session, const AgentOptions& agents, bool verbose);

// For `run --verify`: has the lab measured as it starts, and the result printed. The start throws if a check
// has failed or, if `is_strict`, if one was not decided. `session` must outlive the options.
void require_before_use(Session& session, NetworkOptions& options, bool is_strict, bool prints_json);

}  // namespace linksmith::verify::inline networks
