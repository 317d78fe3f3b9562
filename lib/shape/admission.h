// What a link refuses: frames that do not fit its queue or its MTU.
#pragma once

#include <cstdint>

#include "shape/conditions.h"

namespace linksmith {

struct Amount {
  std::uint64_t frames = 0;
  std::uint64_t bytes = 0;

  void add(std::uint32_t charged) noexcept {
    ++frames;
    bytes += charged;
  }
  void remove(std::uint32_t charged) noexcept {
    --frames;
    bytes -= charged;
  }
};

struct QueueLimit {
  explicit QueueLimit(QueueSize size) noexcept {
    (size.unit == QueueSize::Unit::packets ? most.frames : most.bytes) = size.amount;
  }

  // Only whole frames are admitted.
  bool admits(Amount queued, std::uint32_t charged) const noexcept {
    return queued.frames < most.frames && queued.bytes + charged <= most.bytes;
  }

  Amount most{unbounded, unbounded};
};

// Up to two VLAN tags ride free.
inline bool over_mtu(Bytes frame, std::uint32_t length, std::uint64_t mtu) noexcept {
  return length > mtu + ethernet_header_size &&
         length > mtu + std::min(find_network_layer(frame).offset, longest_frame(0));
}

// An MTU that no frame exceeds.
inline constexpr std::uint32_t no_mtu = std::numeric_limits<std::uint32_t>::max();

}  // namespace linksmith
