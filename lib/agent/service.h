// The agent's side: JSON-RPC on standard input and output, and probes or jobs meanwhile.
#pragma once

namespace linksmith {

// Returns when standard input ends, whatever it was doing.
void serve_as_agent();

}  // namespace linksmith
