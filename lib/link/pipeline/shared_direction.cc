#include "link/pipeline/shared_direction.h"

#include <algorithm>

#include "link/memory_need.h"

namespace linksmith::pipeline {
namespace {

struct alignas(cache_line) MeterState {
  explicit MeterState(const effects::Descriptor& effect) : meter(effect.make_meter()) {}

  SpinLock lock;
  std::unique_ptr<Meter> meter;
  bool is_on = false;
  Time clock{};
  Time tuned_at{};
};

// Passes every shard's frames through one meter.
class SharedMeter final : public Meter {
 public:
  SharedMeter(std::shared_ptr<MeterState> state, const effects::Descriptor& effect)
      : state_(std::move(state)), own_(effect.make_meter()) {}

  bool tune(const Conditions& keys, Time now) noexcept override {
    MeterState& state = *state_;
    const std::scoped_lock lock(state.lock);
    if (now >= state.tuned_at) {
      state.tuned_at = now;
      state.is_on = state.meter->tune(keys, state.clock = std::max(state.clock, now));
    }
    return own_->tune(keys, now);
  }

  std::size_t pass(std::span<const Arrival> frames, const FrameCost& frame_cost, Time now) noexcept override {
    MeterState& state = *state_;
    const std::scoped_lock lock(state.lock);
    return state.is_on ? state.meter->pass(frames, frame_cost, state.clock = std::max(state.clock, now))
                       : frames.size();
  }

  Drop reason() const noexcept override { return own_->reason(); }
  Duration burst_time() const noexcept override { return own_->burst_time(); }

 private:
  std::shared_ptr<MeterState> state_;
  std::unique_ptr<Meter> own_;  // sees no frames; it knows whether this shard's keys enable the meter
};

}  // namespace

template <class State>
std::shared_ptr<State> SharedDirection::state_of(std::uint16_t rule, std::string_view key,
                                                 auto&&... arguments) {
  const std::scoped_lock lock(mutex_);
  std::weak_ptr<void>& known = states_[{rule, key}];
  auto state = std::static_pointer_cast<State>(known.lock());
  if (!state) known = state = std::make_shared<State>(arguments...);
  return state;
}

std::shared_ptr<QueueLedger> SharedDirection::ledger_of(std::uint16_t rule) {
  return state_of<QueueLedger>(rule, "queue");
}

std::unique_ptr<Meter> SharedDirection::meter_of(std::uint16_t rule, const effects::Descriptor& effect) {
  return std::make_unique<SharedMeter>(state_of<MeterState>(rule, effect.name, effect), effect);
}

std::string obstacle_to_spreading(const DirectionSettings& settings) {
  const Shaping& shaping = settings.shaping;
  const auto is_ever_set = [&](const effects::Descriptor& effect) {
    const auto sets = [&](const Change& change) {
      return change.sets(effect.name) && effect.is_set(change.values);
    };
    return effect.is_set(shaping) || std::ranges::any_of(shaping.flows, sets, &FlowRule::change) ||
           std::ranges::any_of(settings.scheduled_events, sets, &ScheduledEvent::change);
  };
  for (const effects::Descriptor& effect : effects::all()) {
    if (!effect.spreads && is_ever_set(effect)) return std::string(effect.name);
  }
  if (shaping.trunk.on()) return "a trunk's rate";
  const std::vector<WorstCase::QueueNeeds> queues = WorstCase(settings).preallocation().queues;
  if (std::ranges::any_of(queues, &WorstCase::QueueNeeds::is_bounded)) return "classes that share a rate";
  for (const std::uint16_t parent : shaping.parents()) {
    if (parent != 0 && !shaping.flows[parent - 1U].patterns.empty())
      return "patterns on a rule that has rules in it";
  }
  const std::vector<const PatternUse*> patterns = shaping.all_patterns();
  const auto has = [&](Effect effect, auto is_of_kind) {
    return std::ranges::any_of(
        patterns, [&](const PatternUse* use) { return use->effect() == effect && is_of_kind(*use); });
  };
  const auto any = [](const PatternUse&) { return true; };
  if (has(Effect::slot, any)) return "a slot pattern";
  if (patterns.size() > PositionCounters::most_patterns)
    return "more than " + std::to_string(PositionCounters::most_patterns) + " patterns";
  if (has(Effect::rate, std::not_fn(&PatternUse::modulates_link))) {
    if (is_ever_set(effects::named("burst"))) return "burst together with a rate pattern for single packets";
    if (has(Effect::rate, std::mem_fn(&PatternUse::modulates_link)))
      return "a time-driven rate pattern together with one for single packets";
  }
  return "";
}

}  // namespace linksmith::pipeline
