// What the mirror has given and the shadow has yet to take, and the copies in it that the clones are owed.
#pragma once

#include <deque>

#include "tools/shadow/wiring.h"

namespace linksmith::shadow {

// A frame that has reached or left a function in production.
struct Passage {
  Time time;
  PlugId plug;
  bool reaches;
  std::uint32_t length;
  Frame frame;  // only its start, if it left
};

struct Crossings {
  // Sent before the sender's snapshot point, and delivered after the receiver's.
  std::vector<const Passage*> copies;
  // Sent after and delivered before. With holding, there are none.
  std::uint64_t inconsistent = 0;
};

// Of the frames between two functions. `points` is by function.
Crossings find_crossings(const std::deque<Passage>& backlog, const Wiring& production,
                         std::span<const Time> points);

}  // namespace linksmith::shadow
