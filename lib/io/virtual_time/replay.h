// Sends a capture through one direction in virtual time.
#pragma once

#include <cstdint>
#include <span>

#include "io/capture/capture_file.h"
#include "model/result/run_result.h"
#include "model/topology/topology.h"

namespace linksmith::inline virtual_time {

// Runs until the input has ended and the link is empty. Each output frame is stamped with its departure time,
// on the input's clock. `index` selects from Topology::directions(), and `taps` is empty or indexed likewise.
// Memory is allocated on demand, up to the topology's `memory` (by default, half of the free memory).
RunResult replay(const Topology& topology, std::uint32_t index, std::span<const Taps> taps, CaptureReader& in,
                 CaptureWriter& out);

}  // namespace linksmith::inline virtual_time
