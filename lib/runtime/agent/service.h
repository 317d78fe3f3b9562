// The agent's main loop: serves JSON-RPC on stdin and stdout, and runs probes or jobs between requests.
#pragma once

namespace linksmith::inline agent {

// The `version` in the replies to `hello` and `open`. Raise it when a method changes, not when one is added.
inline constexpr int agent_protocol = 1;

// Returns when stdin is closed, even if probes or jobs are running.
void serve_as_agent();

}  // namespace linksmith::inline agent
