// A packet from an AF_PACKET socket, with the offload metadata that is needed to turn it into wire frames.
#pragma once

#include <cstring>

#include "core/quantities.h"
#include "link/packet/segmenter.h"

namespace linksmith::inline packet {

// Mirrors struct virtio_net_hdr, because the kernel's header file is not valid C++.
struct OffloadHeader {
  static constexpr unsigned needs_checksum = 1;
  static constexpr unsigned tcp4_segments = 1;
  static constexpr unsigned tcp6_segments = 4;
  static constexpr unsigned udp_segments = 5;

  std::uint8_t flags;
  std::uint8_t segment_type;
  std::uint16_t header_length;
  std::uint16_t segment_size;
  std::uint16_t checksum_start;
  std::uint16_t checksum_offset;
};

struct KernelPacket {
  // Restores the VLAN tag in place, so call it once. Returns nullopt if the headers contradict `offloads`.
  std::optional<Segmenter> open() const noexcept {
    Offloads left{(offloads.flags & OffloadHeader::needs_checksum) != 0, offloads.checksum_start,
                  offloads.checksum_offset, offloads.segment_size,
                  offloads.segment_type == OffloadHeader::udp_segments};
    if (vlan_type != 0) {
      std::memmove(room.data(), room.data() + vlan_tag_size, ether_type_offset);
      store16(room, ether_type_offset, vlan_type);
      store16(room, ether_type_offset + 2, vlan_control);
      left.checksum_start += vlan_tag_size;
    }
    return Segmenter::open(room.subspan(vlan_type != 0 ? 0 : vlan_tag_size), left);
  }

  // The packet, after 4 bytes of headroom for restoring a VLAN tag that the kernel has stripped.
  MutableBytes room;
  OffloadHeader offloads;
  std::uint16_t vlan_type;  // 0 if it had no tag
  std::uint16_t vlan_control;
  Duration stamp;  // the kernel's timestamp, on the wall clock
  std::uint32_t channel;
};

}  // namespace linksmith::inline packet
