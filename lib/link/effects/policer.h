// Drops, without queueing, what a token bucket does not cover.
#pragma once

#include "base/quantities.h"

namespace linksmith::effects {

struct Policing {
  BitRate rate{};
  std::uint64_t burst = 0;
};

}  // namespace linksmith::effects
