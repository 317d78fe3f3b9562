// The expected delay distribution of isolated probes across some legs, in seconds, without serialisation.
#pragma once

#include <span>
#include <vector>

#include "core/statistics/hypothesis_tests.h"
#include "tools/verify/leg.h"

namespace linksmith::verify {

struct DelayModel {
  explicit DelayModel(std::span<Leg* const> legs);

  // The delay at this quantile.
  double at(double share) const { return quantile(sorted, share); }
  double range() const { return sorted.back() - sorted.front(); }
  // Order-preserving jitter holds a probe behind the previous one, unless they are sent this far apart.
  double spacing() const { return reorders ? 0 : even ? range() : at(0.995) - at(0.005); }

  double delay = 0;  // `delay` and `jitter` are the topology's values, summed over the legs
  double jitter = 0;
  bool even = true;         // the jitter is uniform, and not clipped at 0
  bool drifts = false;      // the jitter drifts on at least one leg
  bool reorders = true;     // every leg with jitter may reorder
  double independence = 1;  // independent samples per probe; below 1 if the jitter is correlated
  std::vector<double> sorted{0};
};

}  // namespace linksmith::verify
