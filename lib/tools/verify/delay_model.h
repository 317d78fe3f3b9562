// The delays that lone probes should have across some legs, in seconds and without serialisation.
#pragma once

#include <span>
#include <vector>

#include "core/statistics/hypothesis_tests.h"
#include "tools/verify/leg.h"

namespace linksmith::verify {

struct DelayModel {
  explicit DelayModel(std::span<Leg* const> legs);

  // That this share of them keep to.
  double at(double share) const { return quantile(sorted, share); }
  double range() const { return sorted.back() - sorted.front(); }
  // Jitter that keeps order holds a probe behind the one before, unless they are this far apart.
  double spacing() const { return reorders ? 0 : even ? range() : at(0.995) - at(0.005); }

  double delay = 0;  // as the topology gives these two
  double jitter = 0;
  bool even = true;         // uniform, and not cut off at 0
  bool drifts = false;      // on any leg
  bool reorders = true;     // on every leg with jitter
  double independence = 1;  // what a probe is worth, where draws are correlated
  std::vector<double> sorted{0};
};

}  // namespace linksmith::verify
