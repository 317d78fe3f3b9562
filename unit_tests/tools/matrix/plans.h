// Plans from text.
#pragma once

#include "support/refusal.h"
#include "support/scratch.h"
#include "tools/matrix/plan_reader.h"

namespace linksmith::matrix {

inline Plan plan_of(const std::string& text, const std::vector<std::string>& settings = {}) {
  Plan plan = read_plan(Scratch().write("plan.yaml", text), settings);
  plan.seed = plan.seed.value_or(7);
  return plan;
}

}  // namespace linksmith::matrix
