// A hook on one direction of a worker. It sees the frames that enter and leave, and may hold back those that
// are due. Shadow testing uses it to mirror traffic.
#pragma once

#include <span>

#include "core/immovable.h"
#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline worker {

struct TappedFrame {
  Bytes bytes;  // the first mbuf segment only
  std::uint32_t length;
};

// The worker calls these methods on its packet path, with at most one burst of frames.
class FrameTap : Immovable {
 public:
  // While frames are held, the worker calls holds() again at this interval.
  static constexpr Duration check_interval = std::chrono::microseconds(500);

  virtual ~FrameTap() = default;

  virtual void on_arrival(std::span<const TappedFrame> frames, Time arrival) noexcept = 0;
  // The tap may change `deadlines`, so that time spent in a hold does not count as lateness.
  virtual void on_departure(std::span<const TappedFrame> frames, std::span<Time> deadlines,
                            Time now) noexcept = 0;
  // A cheap pre-check. The worker calls holds() only if this returns true.
  virtual bool may_hold(Time now) const noexcept = 0;
  // Whether the frames that are due must wait. `received` is the direction's count of received frames.
  virtual bool holds(Time now, std::uint64_t received, bool memory_is_short) noexcept = 0;
};

}  // namespace linksmith::inline worker
