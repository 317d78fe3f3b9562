// What a pipeline needs for a direction's settings, and is slow to build. Any thread can build it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "link/memory_need.h"
#include "link/pipeline/pattern_run.h"
#include "link/settings.h"

namespace linksmith::pipeline {

// Its rules and patterns.
struct Wiring : Immovable {
  explicit Wiring(DirectionSettings given);

  const DirectionSettings settings;
  std::shared_ptr<const Classifier> classifier;  // null without rules
  std::vector<PatternRun> patterns;              // in the order of Shaping::all_patterns()
};

struct Plan {
  // Without `rewires`, only keys differ from those that the pipeline has.
  Plan(const DirectionSettings& settings, bool rewires);

  Envelope::Provisions provisions;
  bool looks_past_ip;
  std::unique_ptr<Wiring> wiring;  // null unless it rewires
};

}  // namespace linksmith::pipeline
