// Admission checks: whether a frame fits a link's queue and its MTU.
#pragma once

#include <cstdint>

#include "link/chunk_pool.h"
#include "link/conditions.h"

namespace linksmith::inline link {

struct Amount {
  std::uint64_t frames = 0;
  std::uint64_t bytes = 0;

  void add(std::uint64_t charged, std::uint64_t count = 1) noexcept { *this += {count, count * charged}; }
  void remove(std::uint64_t charged, std::uint64_t count = 1) noexcept {
    frames -= count;
    bytes -= count * charged;
  }
  void operator+=(const Amount& more) noexcept {
    frames += more.frames;
    bytes += more.bytes;
  }
  void operator-=(const Amount& less) noexcept {
    frames -= less.frames;
    bytes -= less.bytes;
  }
};

struct QueueLimit {
  explicit QueueLimit(QueueSize size) noexcept
      : guaranteed_frames(size.guaranteed_packets == 0 ? unbounded : size.guaranteed_packets) {
    (size.unit == QueueSize::Unit::packets ? most.frames : most.bytes) = size.amount;
  }

  // The limit that the keys give while the link sends at rate `at`.
  QueueLimit(const Conditions& keys, BitRate at) noexcept : QueueLimit(keys.queue_at(at)) {
    if (keys.aqm.memory_limit != 0) most.bytes = std::min(most.bytes, keys.aqm.memory_limit);
  }

  // Only whole frames are admitted.
  bool admits(Amount queued, std::uint32_t charged) const noexcept {
    return (queued.frames < most.frames && queued.bytes + charged <= most.bytes) ||
           (guaranteed_frames != unbounded && queued.frames < guaranteed_frames);
  }

  // Whether to refuse a frame that is within the limit, to leave memory for delay lines and other queues.
  bool lacks_memory(Amount queued, const ChunkPool& pool) const noexcept {
    return queued.frames >= guaranteed_frames &&
           (pool.is_nearly_full() || queued.bytes >= pool.spare_bytes());
  }

  // How many of `count` frames are guaranteed to fit, if none is charged more than `charged` bytes.
  std::uint64_t room(Amount queued, std::uint64_t count, std::uint32_t charged,
                     const ChunkPool& pool) const noexcept {
    const Amount all{queued.frames + count, queued.bytes + count * charged};
    if (all.frames <= std::min(most.frames, guaranteed_frames) &&
        (all.bytes <= most.bytes || guaranteed_frames != unbounded)) [[likely]] {
      return count;
    }
    if (guaranteed_frames != unbounded && (queued.frames < guaranteed_frames || lacks_memory(all, pool)))
      return guaranteed_frames - std::min(queued.frames, guaranteed_frames);
    return std::min({count, most.frames - std::min(queued.frames, most.frames),
                     (most.bytes - std::min(queued.bytes, most.bytes)) / charged});
  }

  Amount most{unbounded, unbounded};
  std::uint64_t guaranteed_frames;
};

// Up to two VLAN tags do not count towards the MTU.
inline bool over_mtu(Bytes frame, std::uint32_t length, std::uint64_t mtu) noexcept {
  return length > mtu + ethernet_header_size &&
         length > mtu + std::min(skip_vlan_tags(frame).offset, longest_frame(0));
}

// An MTU that no frame exceeds.
inline constexpr std::uint32_t no_mtu = std::numeric_limits<std::uint32_t>::max();

}  // namespace linksmith::inline link
