// Builds or connects to the network under test, and measures it.
#pragma once

#include <optional>

#include "runtime/control/running_network.h"
#include "tools/verify/networks/agent_network.h"
#include "tools/verify/session.h"

namespace linksmith::verify::inline networks {

// Where the topology first names a port, or a node with a `via`.
std::optional<Place> first_port(const Topology& topology);
std::optional<Place> first_via(const Topology& topology);

// Uses the session's mode. An external network must have a port or a `via`.
void measure_network(Session& session, const AgentOptions& agents, bool verbose);

// For `run --verify`: arranges for the lab to be measured as it starts, and for the result to be printed.
// Starting the lab throws if a check fails or, with `is_strict`, is inconclusive. `session` must outlive
// `options`.
void require_before_use(Session& session, NetworkOptions& options, bool is_strict, bool prints_json);

}  // namespace linksmith::verify::inline networks
