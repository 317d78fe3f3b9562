// The effects that verify cannot predict. A check that such an effect could disturb is skipped.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/topology/topology.h"
#include "tools/verify/check.h"

namespace linksmith::verify {

// Whether probes can reveal every position at which the pattern acts.
bool shows_on_probes(const PatternUse& use);
// Whether this is a loss pattern for which shows_on_probes() holds.
bool loses_known_probes(const PatternUse& use);

class UnmodelledEffects {
 public:
  // Returns one entry for each direction of the topology.
  static std::vector<UnmodelledEffects> of(const Topology& topology);

  // Why `quantity` cannot be checked after `position` probes have been sent, or nullopt if it can. For
  // connectivity, the reason names an effect that could explain why nothing arrives.
  std::optional<std::string> reason(Quantity quantity, std::uint64_t position) const;
  // Whether a rule drops every packet that it matches, which may include the probes.
  bool rule_may_drop_probes() const noexcept { return rule_may_drop_probes_; }
  // The longest known delay that these effects can add to a probe, in seconds.
  double longest_hold() const noexcept { return to_seconds(hold_); }
  // Whether any of these effects ends once probes have consumed its pattern.
  bool any_expires() const noexcept;

 private:
  struct Entry {
    std::string effect;
    std::vector<Quantity> hidden;
    std::uint64_t until = no_position;
  };

  void survey(const Shaping& shaping);
  void survey(const PatternUse& use);

  std::vector<Entry> entries_;
  Duration hold_{};
  bool rule_may_drop_probes_ = false;
};

}  // namespace linksmith::verify
