// Builds and parses ARP and IPv6 NDP messages: enough for a host to resolve its router and to be resolved.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "link/packet/headers.h"
#include "link/packet/ip_address.h"

namespace linksmith::inline packet {

using MacAddress = std::array<std::uint8_t, 6>;

struct HostIdentity {
  MacAddress mac{};
  IpAddress address{};
  std::uint16_t vlan = 0;  // 0 for none
};

struct NeighbourFrame {
  std::array<std::uint8_t, 96> room{};
  std::size_t length = 0;

  Bytes bytes() const noexcept { return {room.data(), length}; }
};

struct NeighbourMessage {
  HostIdentity sender;
  std::optional<IpAddress> wanted;  // the target, in a request or a solicitation
};

// Writes an Ethernet header, with the sender's VLAN tag if it has one, and returns its size.
std::size_t write_ethernet_header(MutableBytes frame, const HostIdentity& from, const MacAddress& to,
                                  std::uint16_t type) noexcept;

// A gratuitous ARP or an unsolicited neighbour advertisement. Switches also learn the MAC address from it.
NeighbourFrame neighbour_announcement(const HostIdentity& host) noexcept;
NeighbourFrame neighbour_request(const HostIdentity& host, IpAddress wanted) noexcept;
NeighbourFrame neighbour_reply(const HostIdentity& host, const HostIdentity& asker) noexcept;

std::optional<NeighbourMessage> read_neighbour_message(Bytes frame) noexcept;

}  // namespace linksmith::inline packet
