#include "link/pipeline/rule.h"

#include <algorithm>

#include "link/effects/descriptor.h"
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
  restart(draws);
}

Rule::~Rule() = default;

void Rule::restart(DrawStream draws) noexcept {
  draws = draws.named(name);
  position = jittered_position = 0;
  own_drift = JitterDrift(draws);
  aqm_draws = draws.named("aqm");
  for (const auto& stage : own_stages) stage->restart(draws);
}

void Rule::tune(Time now) noexcept {
  stages.clear();
  for (const auto& stage : own_stages) {
    if (stage->tune(keys, position) || !per_packet.empty()) stages.push_back(stage.get());
  }
  meters.clear();
  shares_all_meters = !bypass;
  for (std::size_t i = 0; i < own_meters.size(); ++i) {
    const bool is_shared = link != nullptr && !settings->change.sets(own_meters[i].key);
    shares_all_meters = shares_all_meters && (is_shared || id == 0);
    if (own_meters[i].meter->tune(keys, now))
      meters.push_back((is_shared ? link : this)->own_meters[i].meter.get());
  }
  is_metered = !meters.empty();
  draws_jitter = keys.jitter > Duration::zero();
  reorders = keys.jitter_reorders;
  own_drift.tune(keys);
  drifts = keys.jitter_drifts() ||
           (!reorders && !keys.jitter_waits &&
            std::ranges::any_of(per_packet, [](const PatternRun* run) { return run->use().drifts; }));
  is_given_jitter = std::ranges::any_of(patterns, &PatternRun::gives_jitter);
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
