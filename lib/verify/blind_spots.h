// The effects that verify has no expectation for. A check that one of them could disturb is skipped, not
// guessed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "topology/topology.h"
#include "verify/check.h"

namespace linksmith {

// Whether it loses probes at positions that can be foreseen.
bool loses_known_probes(const PatternUse& use);

class BlindSpots {
 public:
  // For each of the topology's directions.
  static std::vector<BlindSpots> of(const Topology& topology);

  // Why this cannot be judged, if so. For connectivity, that holds only if nothing arrives.
  std::optional<std::string> reason(Quantity quantity) const;

 private:
  struct Spot {
    std::string effect;
    std::vector<Quantity> hidden;
  };

  std::vector<Spot> spots_;
};

}  // namespace linksmith
