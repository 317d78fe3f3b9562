// Picks the packets that skip the delay, or that wait for followers in the pipeline's HoldStage.
#pragma once

#include "link/effects/values.h"

namespace linksmith::effects {

struct Reordering {
  Odds odds{};
  std::uint16_t distance = 1;  // or skips_delay
  std::uint64_t gap = 1;
};

}  // namespace linksmith::effects
