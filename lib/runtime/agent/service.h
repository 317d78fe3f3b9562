// The agent's side: JSON-RPC on standard input and output, and probes or jobs meanwhile.
#pragma once

namespace linksmith::inline agent {

// The `version` in the answers to `hello` and `open`. It rises when a method changes, and not for a new one.
inline constexpr int agent_protocol = 1;

// Returns when standard input ends, whatever it was doing.
void serve_as_agent();

}  // namespace linksmith::inline agent
