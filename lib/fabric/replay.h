// Sends a capture through one direction in virtual time.
#pragma once

#include <cstdint>
#include <optional>

#include "fabric/run_result.h"
#include "packet/capture_file.h"
#include "topology/topology.h"

namespace linksmith {

// Stamps each frame with its departure on the input's clock, and goes on until the link is empty. Memory is
// taken as frames need it, up to `memory`: by default, half of what the machine has free.
RunResult replay(const LinkDirection& link, std::uint64_t seed, std::optional<std::uint64_t> memory,
                 CaptureReader& in, CaptureWriter& out);

}  // namespace linksmith
