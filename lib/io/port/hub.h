// The namespace that holds the far end of every node's interfaces, as the data plane sees it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/descriptor.h"

namespace linksmith::inline port {

struct InterfaceMtu {
  std::uint32_t first = 0;
  std::uint32_t most = 0;  // that events or triggers give its link
};

struct Hub {
  // Channel 0's index. Those below may belong to the tunnel devices that a kernel gives every namespace.
  static constexpr int first_interface = 100;
  // The room for a packet from a node, with the kernel's notes on it.
  static constexpr unsigned slot_size = 16384;

  // How many frames may wait for a virtual machine.
  static constexpr std::uint32_t tap_queue = 16384;

  // How many frames a node may hand over as one packet.
  static constexpr std::uint32_t most_segments(std::uint32_t mtu) noexcept {
    return std::max((slot_size - 256) / mtu, 1U);
  }

  Descriptor socket;                       // a packet socket there, not yet bound
  std::vector<std::uint32_t> most_merged;  // by channel: how many frames its node may be given as one
};

}  // namespace linksmith::inline port
