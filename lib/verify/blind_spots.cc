#include "verify/blind_spots.h"

#include <algorithm>

#include "topology/targets.h"

namespace linksmith {

bool shows_on_probes(const PatternUse& use) {
  using enum Effect;
  const Effect effect = use.effect();
  const bool skips = effect == reorder && use.pattern->least_value() == skips_delay;
  return !use.timed() && !use.picks_packets() && !skips &&
         (effect == loss || effect == duplicate || effect == delay || effect == bit_error ||
          effect == reorder);
}

bool loses_known_probes(const PatternUse& use) {
  return use.effect() == Effect::loss && shows_on_probes(use);
}

std::vector<BlindSpots> BlindSpots::of(const Topology& topology) {
  using enum Quantity;
  const std::vector<Quantity> but_pattern{connectivity, bandwidth, latency, jitter, loss, queue};
  const std::vector<Quantity> all{connectivity, bandwidth, latency, jitter, loss, queue, pattern};
  const std::vector<LinkDirection> directions = topology.directions();
  std::vector<BlindSpots> found(directions.size());
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const Shaping& s = directions[i].shaping();
    const auto add = [&](bool present, const char* effect, const std::vector<Quantity>& hidden) {
      if (present && !s.down) found[i].spots_.push_back({effect, hidden});
    };
    add(!s.flows.empty(), "flow rules", all);
    add(s.trace != nullptr, "a trace", all);
    add(s.slot.on(), "slots", all);
    add(s.policer.rate.limited(), "a policer", all);
    add(s.cell.size != 0, "cells", all);
    add(s.duplicate.share.fraction > 0, "duplicates", all);
    add(s.corrupt.on(), "corruption", all);
    add(s.reorder.odds.share.fraction > 0, "reordering", all);
    add(!s.loss.independent(), "loss in bursts", {connectivity, bandwidth, loss, queue, pattern});
    add(s.aqm.kind == Aqm::Kind::codel || s.aqm.kind == Aqm::Kind::pie, "the queue of CoDel or PIE", {queue});
    for (const PatternUse* const use : s.all_patterns()) {
      // Probes are UDP.
      if (use->count == Counting::tcp_data || loses_known_probes(*use)) continue;
      if (shows_on_probes(*use)) {
        found[i].spots_.push_back(
            {"a link whose pattern is still changing it", but_pattern,
             use->end == PatternEnd::stop ? use->pattern->header().length : no_position});
      }
      add(!shows_on_probes(*use) && use->effect() != Effect::trigger,
          "patterns by time, for some packets, or of this effect", all);
      for (const Action& action : use->actions) {
        for (const Target& target : targets_of(action, directions[i], topology))
          found[target.direction].spots_.push_back({"a trigger's changes", all});
      }
    }
  }
  return found;
}

std::optional<std::string> BlindSpots::reason(Quantity quantity, std::uint64_t position) const {
  for (const Spot& spot : spots_) {
    if (position < spot.until && std::ranges::count(spot.hidden, quantity) != 0)
      return "verify has no expectation for " + spot.effect;
  }
  return std::nullopt;
}

bool BlindSpots::passes() const noexcept {
  return std::ranges::any_of(spots_, [](const Spot& spot) { return spot.until != no_position; });
}

}  // namespace linksmith
