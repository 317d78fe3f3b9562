// The structures that a pipeline needs for new settings. They are slow to build, so any thread can build
// them.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "link/memory_need.h"
#include "link/pipeline/pattern_run.h"
#include "link/settings.h"

namespace linksmith::pipeline {

// A direction's settings, with the classifier for its rules and the state of its patterns.
struct Wiring : Immovable {
  explicit Wiring(DirectionSettings given);

  const DirectionSettings settings;
  std::vector<std::uint16_t> parents = settings.shaping.parents();
  std::shared_ptr<const Classifier> classifier;  // null without rules
  std::vector<PatternRun> patterns;              // in the order of Shaping::all_patterns()
};

struct Plan {
  // If `rewires` is false, the settings differ from the pipeline's current ones only in their keys.
  Plan(const DirectionSettings& settings, bool rewires);

  WorstCase::Preallocation preallocation;
  bool looks_past_ip;
  std::unique_ptr<Wiring> wiring;  // null unless `rewires` was set
};

}  // namespace linksmith::pipeline
