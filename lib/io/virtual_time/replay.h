// Sends a capture through one direction in virtual time.
#pragma once

#include <cstdint>
#include <span>

#include "io/capture/capture_file.h"
#include "model/result/run_result.h"
#include "model/topology/topology.h"

namespace linksmith::inline virtual_time {

// `index` is into Topology::directions(), as is `taps` unless it is empty. Stamps each frame with its
// departure on the input's clock, and goes on until the link is empty. Memory is taken as frames need it, up
// to the topology's `memory`: by default, half of what the machine has free.
RunResult replay(const Topology& topology, std::uint32_t index, std::span<const Taps> taps, CaptureReader& in,
                 CaptureWriter& out);

}  // namespace linksmith::inline virtual_time
