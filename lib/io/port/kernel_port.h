// A kernel interface as a port, through an AF_PACKET socket. The port does the segmentation and
// checksums that the interface's offloads left undone, so it changes no setting and even `kill -9`
// leaves nothing to undo. DPDK's net_af_packet is no substitute: it truncates long frames,
// reassembles fragments and hides its own losses.
#pragma once

#include <memory>

#include "io/port/interface.h"
#include "io/port/mbuf_pool.h"
#include "io/port/port.h"

namespace linksmith::inline port {

std::unique_ptr<Port> open_kernel_port(const Interface& interface, const MbufPool& pool);

}  // namespace linksmith::inline port
