// All the interfaces of a lab's nodes as one port, with a channel for each.
#pragma once

#include <memory>

#include "io/port/hub.h"
#include "io/port/mbuf_pool.h"
#include "io/port/port.h"

namespace linksmith::inline port {

// The default number of slots in the RX ring. Must be a power of two.
inline constexpr unsigned default_ring_slots = 4096;

// The port can send on any channel. It receives on all of them, or only on `channels` (in ascending order).
std::unique_ptr<Port> open_lab_port(Hub hub, const MbufPool& pool,
                                    std::optional<std::span<const std::uint32_t>> channels,
                                    unsigned ring_slots);

}  // namespace linksmith::inline port
