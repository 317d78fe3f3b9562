// A hook on one direction of a worker. It sees the frames that enter and leave, and may hold back those that
// are due. Shadow testing uses it to mirror traffic.
#pragma once

#include <span>
#include "core/immovable.h"
#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline worker {

struct TappedFrame {
  Bytes bytes;  // its first segment
  std::uint32_t length;
};

// The worker calls these on its packet path, with at most a burst of frames.
class FrameTap : Immovable {
 public:
  // While frames are held, holds() is asked again this often.
  static constexpr Duration check_interval = std::chrono::microseconds(500);

  virtual ~FrameTap() = default;

  virtual void on_arrival(std::span<const TappedFrame> frames, Time arrival) noexcept = 0;
  // It may move the frames' deadlines, so that a hold does not count as lateness.
  virtual void on_departure(std::span<const TappedFrame> frames, std::span<Time> deadlines,
                            Time now) noexcept = 0;
  // A quick test, which spares most calls of holds().
  virtual bool may_hold(Time now) const noexcept = 0;
  // Whether the frames that are due must wait. `received` is from the direction's accounts.
  virtual bool holds(Time now, std::uint64_t received, bool memory_is_short) noexcept = 0;
};

}  // namespace linksmith::inline worker
