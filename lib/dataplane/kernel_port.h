// A kernel interface as a port, through a packet socket. It finishes the work of the interface's offloads
// itself, so it changes no setting, and even `kill -9` leaves nothing to undo. DPDK's net_af_packet is no
// substitute: it truncates long frames, reassembles fragments and hides its own losses.
#pragma once

#include <memory>

#include "dataplane/interface.h"
#include "dataplane/mbuf_pool.h"
#include "dataplane/port.h"

namespace linksmith {

std::unique_ptr<Port> open_kernel_port(const Interface& interface, const MbufPool& pool);

}  // namespace linksmith
