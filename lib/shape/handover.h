// What a direction's path leaves to the one that takes its place, besides the frames in its queues.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "shape/jitter_drift.h"
#include "shape/rate_stage.h"
#include "shape/settings.h"

namespace linksmith {

struct Handover {
  // The packets of one flow rule, or those of none.
  struct Class {
    std::string_view rule;  // empty for none
    RateStage rate;         // of the queue that they use
    Time latest_deadline;
    JitterDrift drift;
  };

  const DirectionSettings& settings;
  Conditions conditions;
  std::uint64_t position;
  std::vector<Class> classes;
  Time latest_release;
};

}  // namespace linksmith
