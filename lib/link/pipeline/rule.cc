#include "link/pipeline/rule.h"

#include <algorithm>

#include "link/effects/descriptor.h"
#include "link/pipeline/background_load.h"
#include "link/pipeline/queue.h"
#include "link/pipeline/shared_direction.h"

namespace linksmith::pipeline {

Rule::Rule(std::string its_name, std::uint16_t its_id, DrawStream draws, SharedDirection* shared)
    : id(its_id), own_drift(draws), name(std::move(its_name)) {
  own_order.owner = id;
  for (const effects::Descriptor& effect : effects::in_order_of_stages()) {
    if (effect.make_meter != nullptr)
      own_meters.push_back(
          {effect.name, shared != nullptr ? shared->meter_of(id, effect) : effect.make_meter()});
    if (effect.make_stage != nullptr) own_stages.push_back(effect.make_stage());
    if (effect.name == "jitter") jitter = static_cast<effects::Jitter*>(own_stages.back().get());
  }
  stages.reserve(own_stages.size());
  meters.reserve(own_meters.size());
  editors.reserve(static_cast<std::size_t>(
      std::ranges::count_if(effects::all(), [](const auto& effect) { return effect.editor != nullptr; })));
  restart(draws);
}

Rule::~Rule() = default;

void Rule::restart(DrawStream draws) noexcept {
  draws = draws.named(name);
  position = nested_packets = jittered_position = 0;
  own_drift = JitterDrift(draws);
  aqm_draws = draws.named("aqm");
  background_draws = draws.named("background");
  if (background) background->rewind();
  for (const auto& stage : own_stages) stage->restart(draws);
}

void Rule::Overrides::add(const Change& later, Time now) noexcept {
  change.add(later);
  times.resize(change.keys.size());
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = later.sets(change.keys[i].name) ? now : times[i];
}

void Rule::Overrides::forget_until(Time time) noexcept {
  for (auto i = std::ssize(times); i-- != 0;) {
    if (times.begin()[i] > time) continue;
    times.erase(times.begin() + i);
    change.keys.erase(change.keys.begin() + i);
  }
}

bool Rule::sets(std::string_view key) const noexcept {
  return settings->change.sets(key) || (overrides && overrides->change.sets(key));
}

void Rule::resolve(const Conditions& given) noexcept {
  if (parent == nullptr) {
    keys = given.is_bypassed ? given.without_effects() : given;
    return;
  }
  keys = bypass ? Conditions{} : parent->keys;
  keys.keep_inherited();
  settings->change.apply_to(keys);
  if (overrides) overrides->change.apply_to(keys);
  keys.down = keys.down || parent->keys.down;
  if (keys.is_bypassed || parent->keys.is_bypassed) keys = keys.without_effects();
  has_own_rate = keys.has_rate() && (sets("rate") || sets("trace"));
  if (!has_own_rate && !bypass)
    effects::copy_members<&Conditions::rate, &Conditions::trace>(keys, parent->keys);
}

// Whether a rule below the pattern's own, down to this one, has keys that take its place.
bool Rule::is_overridden(const PatternRun& pattern) const noexcept {
  using enum Effect;
  const Effect effect = pattern.effect();
  for (const Rule* rule = this; rule->id != pattern.rule; rule = rule->parent) {
    if (effect == rate || effect == queue     ? rule->own_queue != nullptr
        : effect == delay || effect == jitter ? rule->sets(effect == delay ? "delay" : "jitter")
                                              : effect == loss_rate && rule->sets("loss"))
      return true;
  }
  // A bypassed rule still waits in a queue that it shares.
  return (effect == rate || effect == queue || effect == aqm ? this->queue->owner() : *this).keys.is_bypassed;
}

void Rule::tune(Time now) noexcept {
  per_packet.clear();
  modulating.clear();
  for (PatternRun* const pattern : patterns) {
    if (pattern->effect() != Effect::trigger && !is_overridden(*pattern))
      (pattern->use().modulates_link() ? modulating : per_packet).push_back(pattern);
  }
  has_frame_rates = std::ranges::count(per_packet, Effect::rate, &PatternRun::effect) != 0;
  stages.clear();
  for (const auto& stage : own_stages) {
    if (stage->tune(keys, position) || !per_packet.empty()) stages.push_back(stage.get());
  }
  meters.clear();
  shares_all_meters = !bypass;
  for (std::size_t i = 0; i < own_meters.size(); ++i) {
    const Rule* owner = this;
    while (owner->parent != nullptr && !bypass && !owner->sets(own_meters[i].key)) owner = owner->parent;
    const bool is_on = own_meters[i].meter->tune(keys, now);
    shares_all_meters = shares_all_meters && owner->id == 0 && keys.is_bypassed == owner->keys.is_bypassed;
    if (is_on) meters.push_back(owner->own_meters[i].meter.get());
  }
  editors.clear();
  for (const effects::Descriptor& effect : effects::all()) {
    if (const effects::Editor editor = effect.editor != nullptr ? effect.editor(keys) : nullptr)
      editors.push_back(editor);
  }
  is_metered = !meters.empty() || !editors.empty();
  draws_jitter = keys.jitter > Duration::zero();
  reorders = keys.jitter_reorders;
  own_drift.tune(keys);
  drifts = keys.jitter_drifts() ||
           (!reorders && !keys.jitter_waits &&
            std::ranges::any_of(per_packet, [](const PatternRun* run) { return run->use().drifts; }));
  is_given_jitter = std::ranges::any_of(patterns, &PatternRun::gives_jitter);
  only_counts = tallied == nullptr && !filters_packets && !draws_jitter && !is_given_jitter;
  has_jittered = has_jittered || draws_jitter || drifts || is_given_jitter;
}

void Rule::fill(PacketMeta& its_meta, const Levels& its_levels, bool is_up_leg) const noexcept {
  its_meta.delay = its_levels.delay.value;
  its_meta.delay_pattern = its_levels.delay.pattern;
  its_meta.replaces_delay = its_levels.delay.end_to_end;
  its_meta.rate = its_levels.rate.value;
  its_meta.rate_pattern = its_levels.rate.pattern;
  its_meta.loss_spent =
      its_levels.loss_rate.is_set() ? its_levels.loss_rate.end_to_end : keys.loss_is_end_to_end;
  its_meta.borrows = is_up_leg && (!its_levels.jitter.is_set() || its_levels.jitter.end_to_end);
}

}  // namespace linksmith::pipeline
