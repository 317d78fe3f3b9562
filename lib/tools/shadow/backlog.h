// The backlog of mirrored frames that the shadow has yet to process, and the frames in it that were in flight
// between two functions when they were cloned.
#pragma once

#include <deque>

#include "tools/shadow/wiring.h"

namespace linksmith::shadow {

// A frame that entered or left a function in production.
struct MirrorRecord {
  Time time;
  InterfaceId iface;
  bool reaches;
  std::uint32_t length;
  Frame frame;  // truncated if the frame was leaving the function
};

struct Crossings {
  // Frames sent before the sender's snapshot point and delivered after the receiver's. The clones need these.
  std::vector<const MirrorRecord*> copies;
  // Frames sent after the sender's point and delivered before the receiver's. Holding frames prevents these.
  std::uint64_t inconsistent = 0;
};

// Examines the frames that went between two functions. `points` has each function's snapshot time.
Crossings find_crossings(const std::deque<MirrorRecord>& backlog, const Wiring& production,
                         std::span<const Time> points);

}  // namespace linksmith::shadow
