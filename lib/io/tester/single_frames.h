// Sends and receives frames of any content, one at a time and from any one thread, for checks that need no
// speed.
#pragma once

#include <cstdint>
#include <vector>

#include "io/port/mbuf_pool.h"
#include "io/port/port.h"
#include "link/packet/headers.h"

namespace linksmith::inline tester {

// Returns whether the port took the frame.
bool send_frame(Port& port, const MbufPool& pool, Bytes frame);
// Returns up to one burst.
std::vector<std::vector<std::uint8_t>> receive_frames(Port& port);

}  // namespace linksmith::inline tester
