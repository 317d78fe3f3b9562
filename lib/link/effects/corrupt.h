// Flips bits: one bit in a share of the packets, bits at a bit error rate, or the bits that patterns name.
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
