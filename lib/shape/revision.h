// A change to a direction that is running.
#pragma once

#include <cstdint>

#include "shape/settings.h"

namespace linksmith {

struct Revision {
  // What differs. With `wiring`, its cues or starters do too. With `patterns`, its patterns, rules or draws
  // may be others, and they start from the beginning; otherwise they are the very same objects.
  enum class Depth : std::uint8_t { keys, wiring, patterns };

  DirectionSettings settings;  // as it will be
  Change change;               // from the keys that it has at that moment
  Depth depth = Depth::keys;
};

}  // namespace linksmith
