// What a direction's path leaves to the one that takes its place, besides the frames in its queue.
#pragma once

#include <cstdint>

#include "shape/conditions.h"
#include "shape/rate_stage.h"

namespace linksmith {

struct Handover {
  Conditions conditions;
  RateStage rate;
  bool sending;  // whether the rate stage is part of the way through the first frame
  Time latest_deadline;
  std::uint64_t position;
};

}  // namespace linksmith
