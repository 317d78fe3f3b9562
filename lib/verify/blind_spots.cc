#include "verify/blind_spots.h"

#include <algorithm>
#include "topology/targets.h"

namespace linksmith {
namespace {

// Probes are UDP.
bool spares_all_probes(const PatternUse& use) { return use.count == Counting::tcp_data; }

}  // namespace

bool loses_known_probes(const PatternUse& use) {
  return use.effect() == Effect::loss && !use.timed() && !use.picks_packets();
}

std::vector<BlindSpots> BlindSpots::of(const Topology& topology) {
  using enum Quantity;
  const std::vector<Quantity> all{connectivity, bandwidth, latency, loss, pattern};
  const std::vector<LinkDirection> directions = topology.directions();
  std::vector<BlindSpots> found(directions.size());
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const Shaping& s = directions[i].shaping();
    const auto add = [&](bool present, const char* effect, const std::vector<Quantity>& hidden) {
      if (present) found[i].spots_.push_back({effect, hidden});
    };
    add(s.down, "a link that is down", all);
    add(!s.flows.empty(), "flow rules", all);
    add(s.trace != nullptr, "a trace", all);
    add(s.slot.on(), "slots", all);
    add(s.policer.rate.limited(), "a policer", all);
    add(s.cell.size != 0, "cells", all);
    add(s.duplicate.share.fraction > 0, "duplicates", all);
    add(s.corrupt.on(), "corruption", all);
    add(s.reorder.odds.share.fraction > 0, "reordering", all);
    add(!s.loss.independent(), "loss in bursts", {connectivity, bandwidth, loss, pattern});
    const bool shaped_jitter =
        s.jitter > Duration::zero() && (s.distribution || s.jitter_correlation.fraction > 0);
    add(shaped_jitter, "jitter with a distribution or a correlation",
        s.jitter_reorders ? all : std::vector{bandwidth, latency});
    add(s.aqm.kind != Aqm::Kind::none, "an AQM", {bandwidth});
    for (const PatternUse* const use : s.all_patterns()) {
      if (spares_all_probes(*use)) continue;
      add(!loses_known_probes(*use) && use->effect() != Effect::trigger,
          "patterns other than of loss by position", all);
      for (const Action& action : use->actions) {
        for (const Target& target : targets_of(action, directions[i], topology))
          found[target.direction].spots_.push_back({"a trigger's changes", all});
      }
    }
    add(std::ranges::none_of(s.patterns, loses_known_probes), "patterns that do not lose probes", {pattern});
  }
  return found;
}

std::optional<std::string> BlindSpots::reason(Quantity quantity) const {
  for (const Spot& spot : spots_) {
    if (std::ranges::count(spot.hidden, quantity) != 0) return "verify has no expectation for " + spot.effect;
  }
  return std::nullopt;
}

}  // namespace linksmith
