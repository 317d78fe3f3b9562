// Flips bits: one in a share of packets, each with a chance, or those that patterns name.
#pragma once

#include "link/effects/values.h"

namespace linksmith::effects {

struct Corruption {
  Odds odds{};  // of one flipped bit in a packet
  double bit_error_rate = 0;
  bool payload = false;

  bool on() const noexcept { return odds.share.fraction > 0 || bit_error_rate > 0; }
};

}  // namespace linksmith::effects
