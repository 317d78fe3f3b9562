// The hub is the network namespace that holds the far end of every lab node's interfaces. This header has
// what the data plane needs to know about it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/descriptor.h"

namespace linksmith::inline port {

struct InterfaceMtu {
  std::uint32_t first = 0;
  std::uint32_t most = 0;  // the largest MTU that events or triggers give the link
};

struct Hub {
  // The ifindex of channel 0. Lower indices may belong to the tunnel devices that the kernel
  // creates in every namespace.
  static constexpr int first_interface = 100;
  // The bytes in one slot of the RX ring: a packet from a node, plus the kernel's headers.
  static constexpr unsigned slot_size = 16384;

  // The length, in frames, of the TAP queue towards a virtual machine.
  static constexpr std::uint32_t tap_queue = 16384;

  // The maximum number of GSO segments in one packet from a node.
  static constexpr std::uint32_t most_segments(std::uint32_t mtu) noexcept {
    return std::max((slot_size - 256) / mtu, 1U);
  }

  Descriptor socket;                       // an unbound packet socket in the hub
  std::vector<std::uint32_t> most_merged;  // by channel: the most frames to coalesce into one packet
};

}  // namespace linksmith::inline port
