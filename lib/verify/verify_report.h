// The outcome of a verification, for people and for scripts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "topology/topology.h"
#include "verify/check.h"

namespace linksmith {

struct Verification {
  Topology expected;
  std::optional<Topology> actual;  // what was built instead
  std::vector<Check> checks{};
  std::vector<std::string> warnings{};
  Duration duration{};

  const Topology& built() const { return actual ? *actual : expected; }
};

// A table with a row for each direction, a line for each check that needs a word, and the verdict.
std::string verification_as_text(const Verification& verification);
std::string verification_as_json(const Verification& verification);

}  // namespace linksmith
