// A one-way shared-memory ring that carries copies of frames from a worker to another process. The memfd is
// sealed, so the reader can map it only read-only. The writer never waits, and overwrites what a slow reader
// has not read.
#pragma once

#include <atomic>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "core/descriptor.h"
#include "core/immovable.h"
#include "core/prefetch.h"
#include "io/worker/frame_tap.h"
#include "link/frame_store.h"

namespace linksmith::shadow::inline tap {

// Each burst is a Head, followed by Lengths and the bytes of each frame.
struct MirrorFormat {
  // The reader may be a later release of linksmith than a network that has run for months.
  static constexpr std::uint64_t version = 1;

  struct Head {
    Time time;
    std::uint64_t number;  // sequence number of the burst's first frame
    std::uint32_t direction;
    std::uint32_t size;  // in bytes, including the head
    bool sent;           // true if the frames left the direction, false if they entered it
  };
  struct Lengths {
    std::uint16_t kept;
    std::uint16_t whole;
  };

  // A burst may start anywhere in the first `lap` bytes, and may run on into the slack instead of wrapping.
  static constexpr std::uint64_t slack = sizeof(Head) + burst_size * (sizeof(Lengths) + 0xffff);
  static constexpr std::uint64_t stride = 32 * mebibyte;
  static constexpr std::uint64_t lap = stride - slack;
  // The ring is followed by the write position, the frame count when frames were last skipped, and the
  // version.
  static constexpr std::uint64_t bytes = stride + 4096;
  static constexpr std::uint64_t version_offset = stride + 2 * sizeof(std::uint64_t);

  static constexpr std::uint64_t after(std::uint64_t position, std::uint64_t size) noexcept {
    return position % stride + size < lap ? position + size : (position / stride + 1) * stride;
  }
};

// Not thread-safe.
class MirrorWriter : Immovable {
 public:
  // Throws a RunError.
  MirrorWriter();
  ~MirrorWriter();

  const Descriptor& ring() const noexcept { return ring_; }

  // Writes at most one burst, and truncates each frame to `most` bytes.
  void write(std::span<const TappedFrame> frames, Time time, std::uint32_t direction, bool sent,
             std::size_t most) noexcept {
    count_ += frames.size();
    // A frame that waited for a late worker has an old timestamp.
    latest_ = std::max(latest_, time);
    if (latest_ + most_ahead < paid_until_) return published(1).store(count_, std::memory_order_release);
    std::uint8_t* const start = memory_ + position_ % MirrorFormat::stride;
    std::uint8_t* end = start + sizeof(MirrorFormat::Head);
    for (const TappedFrame& frame : frames) {
      const Bytes bytes = frame.bytes.first(std::min(frame.bytes.size(), most));
      const MirrorFormat::Lengths lengths{static_cast<std::uint16_t>(bytes.size()),
                                          static_cast<std::uint16_t>(frame.length)};
      __builtin_prefetch(end + 32 * cache_line, 1);
      std::memcpy(end, &lengths, sizeof lengths);
      copy_frame(end + sizeof lengths, bytes);
      end += sizeof lengths + bytes.size();
    }
    const MirrorFormat::Head head{time, count_ - frames.size(), direction,
                                  static_cast<std::uint32_t>(end - start), sent};
    std::memcpy(start, &head, sizeof head);
    const std::size_t free_bytes =
        sizeof head + frames.size() * (sizeof(MirrorFormat::Lengths) + free_length);
    if (head.size > free_bytes)
      paid_until_ =
          std::max(paid_until_, latest_) + static_cast<std::int64_t>(head.size - free_bytes) * byte_time;
    position_ = MirrorFormat::after(position_, head.size);
    published(0).store(position_, std::memory_order_release);
    // A reader that sees the next burst's bytes must also see this position, or it would miss an overwrite.
    std::atomic_thread_fence(std::memory_order_release);
  }

 private:
  // Copying large frames could take most of a worker's time, and no reader could keep up. So bytes beyond a
  // frame's first `free_length` are limited to 4 Gbit/s, and bursts over that limit for long are skipped.
  static constexpr std::size_t free_length = 96;
  static constexpr Duration byte_time{2};
  static constexpr Duration most_ahead = std::chrono::milliseconds(40);

  std::atomic_ref<std::uint64_t> published(std::size_t which) const noexcept {
    return std::atomic_ref(reinterpret_cast<std::uint64_t*>(memory_ + MirrorFormat::stride)[which]);
  }

  Descriptor ring_;
  std::uint8_t* memory_ = nullptr;
  std::uint64_t position_ = 0;
  std::uint64_t count_ = 0;
  Time latest_{};
  Time paid_until_{};
};

struct MirroredFrame {
  Time time;
  std::uint32_t direction;
  bool sent;
  std::uint32_t length;
  Bytes bytes;  // may be truncated
};

class MirrorReader : Immovable {
 public:
  // Throws a RunError, also for a ring of another version.
  explicit MirrorReader(const Descriptor& ring);
  ~MirrorReader();

  // Passes to `take` every frame that was written before the call.
  void read(const std::function<void(const MirroredFrame&)>& take);
  // The number of frames that the writer skipped or overwrote.
  std::uint64_t lost() const noexcept { return lost_; }

 private:
  std::uint64_t published(std::size_t which) const noexcept;
  // Returns false if the writer may have overwritten the bytes during the copy.
  bool copy_out(void* to, std::size_t size) const noexcept;

  std::uint8_t* memory_ = nullptr;
  std::uint64_t position_ = 0;
  std::uint64_t next_number_ = 0;
  std::uint64_t lost_ = 0;
  std::vector<std::uint8_t> burst_;
};

}  // namespace linksmith::shadow::inline tap
