// The effects that verify has no expectation for. A check that one of them could disturb is skipped, not
// guessed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/topology/topology.h"
#include "tools/verify/check.h"

namespace linksmith::verify {

// Whether probes can show each position at which it acts.
bool shows_on_probes(const PatternUse& use);
// Whether it is one of those, and loses them.
bool loses_known_probes(const PatternUse& use);

class BlindSpots {
 public:
  // For each of the topology's directions.
  static std::vector<BlindSpots> of(const Topology& topology);

  // Why this cannot be judged once `position` probes have gone, if so. For connectivity, that is an effect
  // which may explain that nothing arrives.
  std::optional<std::string> reason(Quantity quantity, std::uint64_t position) const;
  // Whether a flow rule drops all that it matches, which may be the probes.
  bool may_be_barred() const noexcept { return barred_; }
  // In seconds: the longest that these effects may keep a probe, as far as that is known.
  double longest_hold() const noexcept { return to_seconds(hold_); }
  // Whether it has any that go away as probes use a pattern up.
  bool passes() const noexcept;

 private:
  struct Spot {
    std::string effect;
    std::vector<Quantity> hidden;
    std::uint64_t until = no_position;
  };

  void survey(const Shaping& shaping);
  void survey(const PatternUse& use);

  std::vector<Spot> spots_;
  Duration hold_{};
  bool barred_ = false;
};

}  // namespace linksmith::verify
