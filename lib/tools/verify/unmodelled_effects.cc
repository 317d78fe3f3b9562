#include "tools/verify/unmodelled_effects.h"

#include <algorithm>

#include "model/topology/targets.h"

#include "link/effects/descriptor.h"

namespace linksmith::verify {
namespace {

std::vector<Quantity> all_checks(bool with_connectivity) {
  using enum Quantity;
  std::vector<Quantity> all{bandwidth, latency, jitter, loss, queue, pattern};
  if (with_connectivity) all.push_back(connectivity);
  return all;
}

// Whether these effects could well drop several dozen probes in a row.
bool may_silence(const Conditions& keys) {
  return keys.trace || !keys.loss.independent() || keys.corrupt.odds.share.fraction > 0.5 ||
         keys.corrupt.odds.correlation.fraction > 0.5 || keys.corrupt.bit_error_rate > 1e-3;
}

Duration hold_of(const Conditions& keys) {
  return keys.slot.gap + 4 * keys.slot.spread +
         (keys.reorder.odds.share.fraction > 0 ? keys.reorder_timeout : Duration::zero());
}

}  // namespace

bool shows_on_probes(const PatternUse& use) {
  using enum Effect;
  const Effect effect = use.effect();
  const bool skips = effect == reorder && use.pattern->least_value() == skips_delay;
  return !use.timed() && !use.filters_packets() && !skips &&
         (effect == loss || effect == duplicate || effect == delay || effect == bit_error ||
          effect == reorder);
}

bool loses_known_probes(const PatternUse& use) {
  return use.effect() == Effect::loss && shows_on_probes(use);
}

void UnmodelledEffects::survey(const Shaping& s) {
  using enum Quantity;
  const auto add = [&](bool present, const char* effect, std::vector<Quantity> hidden) {
    if (present) entries_.push_back({effect, std::move(hidden)});
  };
  bool rules_may_silence = false;
  for (const FlowRule& rule : s.flows) {
    const Conditions& keys = rule.change.values;
    rule_may_drop_probes_ = rule_may_drop_probes_ || keys.down || keys.loss.mean() == 1;
    rules_may_silence = rules_may_silence || keys.down || may_silence(keys) || keys.loss.mean() > 0.5 ||
                        !rule.patterns.empty();
    hold_ = std::max(hold_, keys.delay + 4 * keys.jitter + hold_of(keys));
  }
  hold_ += hold_of(s);
  add(!s.flows.empty(), "flow rules", all_checks(rules_may_silence));
  add(s.trace != nullptr, "a trace", all_checks(true));
  add(s.slot.on(), "slots", all_checks(false));
  add(effects::named("policer").is_set(s), "a policer", all_checks(false));
  add(s.cell.size != 0, "cells", all_checks(false));
  add(s.duplicate.share.fraction > 0, "duplicates", all_checks(false));
  add(s.corrupt.on(), "corruption", all_checks(may_silence(s)));
  add(s.reorder.odds.share.fraction > 0, "reordering", all_checks(false));
  add(!s.loss.independent(), "loss in bursts", {connectivity, bandwidth, loss, queue, pattern});
  add(s.aqm.is("codel") || s.aqm.is("pie"), "the queue of CoDel or PIE", {queue});
  add(s.aqm.has_many_queues(), "the queues of FQ-CoDel or DualPI2", {queue});
  add(s.background.on(), "background load", all_checks(true));
  add(s.trunk.on(), "a trunk's rate", all_checks(true));
  add(s.is_bypassed, "a link that is bypassed", all_checks(true));
  add(s.aqm.is("drop-head"), "a queue that drops its oldest frames", {queue});
}

void UnmodelledEffects::survey(const PatternUse& use) {
  const Effect effect = use.effect();
  if (effect == Effect::trigger || loses_known_probes(use)) return;
  if (effect == Effect::delay) hold_ += Duration(use.pattern->largest_value());
  std::vector<Quantity> hidden =
      all_checks(effect != Effect::delay && effect != Effect::duplicate && effect != Effect::reorder);
  if (!shows_on_probes(use))
    return entries_.push_back({"patterns by time, for some packets, or of this effect", hidden});
  std::erase(hidden, Quantity::pattern);
  entries_.push_back({"a link whose pattern is still changing it", hidden,
                      use.end == PatternEnd::stop ? use.pattern->header().length : no_position});
}

std::vector<UnmodelledEffects> UnmodelledEffects::of(const Topology& topology) {
  const std::vector<LinkDirection> directions = topology.directions();
  std::vector<UnmodelledEffects> found(directions.size());
  const Targets targets(topology);
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const Shaping& shaping = directions[i].shaping();
    if (!shaping.down) found[i].survey(shaping);
    for (const PatternUse* const use : shaping.all_patterns()) {
      // Probes are UDP.
      if (use->count == Counting::tcp_data) continue;
      found[i].survey(*use);
      for (const Action& action : use->actions) {
        for (const Target& target : targets.of(action, directions[i]))
          found[target.direction].entries_.push_back({"a trigger's changes", all_checks(true)});
      }
    }
  }
  return found;
}

std::optional<std::string> UnmodelledEffects::reason(Quantity quantity, std::uint64_t position) const {
  for (const Entry& entry : entries_) {
    if (position < entry.until && std::ranges::count(entry.hidden, quantity) != 0)
      return "verify has no expectation for " + entry.effect;
  }
  return std::nullopt;
}

bool UnmodelledEffects::any_expires() const noexcept {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.until != no_position; });
}

}  // namespace linksmith::verify
