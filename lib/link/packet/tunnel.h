// Finds the packet inside a VXLAN, Geneve, GRE, GTP-U or IP-in-IP tunnel.
#pragma once

#include <cstdint>
#include <optional>

#include "link/packet/headers.h"

namespace linksmith::inline packet {

struct Tunnel {
  enum class Id : std::uint8_t { none, vni, teid };
  Id kind = Id::none;
  std::uint32_t id = 0;
  // What the tunnel carries. The type is `bridged` for an Ethernet frame, and 0 for anything but that and IP.
  NetworkLayer inner{};

  static constexpr unsigned bridged = 0x6558;
};

// UDP tunnels are known by their destination ports.
std::optional<Tunnel> find_tunnel(Bytes frame, const TransportLayer& transport) noexcept;

}  // namespace linksmith::inline packet
