#include "shape/conductor.h"

#include <utility>

#include "shape/shaper.h"

namespace linksmith {

Conductor::Member& Conductor::member(std::uint32_t index) {
  if (index >= members_.size()) members_.resize(index + 1);
  stirred_.reserve(members_.capacity());
  return members_[index];
}

void Conductor::join(Shaper& shaper, const DirectionSettings& settings, std::span<PatternRun> patterns) {
  member(settings.index).shaper = &shaper;
  for (const Cue& cue : settings.cues)
    member(cue.trigger.direction).listeners.push_back({&cue, settings.index});
  for (PatternRun& pattern : patterns) {
    const PatternUse& use = pattern.use();
    if (use.effect() == Effect::trigger && use.timed() && !use.per_flow)
      timers_.push_back({&pattern, settings.index});
  }
}

void Conductor::begin(Time now) noexcept {
  for (const Member& each : members_) {
    if (each.shaper != nullptr) each.shaper->begin(now);
  }
}

void Conductor::start_clock(PatternId clock, Time now) noexcept {
  if (clock.direction >= members_.size() || members_[clock.direction].shaper == nullptr) return;
  members_[clock.direction].shaper->start_clock(clock.number, now);
  post(clock.direction, nullptr, now);
  find_next_firing();
}

const Conductor::Timer* Conductor::find_next_firing() noexcept {
  const Timer* first = nullptr;
  next_firing_ = never;
  for (const Timer& timer : timers_) {
    const Standing& standing = timer.pattern->shared();
    if (const Time time = standing.time_of(standing.cursor.hit()); time < next_firing_) {
      next_firing_ = time;
      first = &timer;
    }
  }
  return first;
}

void Conductor::fire_until(Time now) noexcept {
  for (const Timer* timer = nullptr; (timer = find_next_firing()) != nullptr && next_firing_ <= now;) {
    PatternRun& pattern = *timer->pattern;
    PatternCursor& cursor = pattern.shared().cursor;
    members_[timer->direction].shaper->ledger().log({.time = next_firing_,
                                                     .value = cursor.value(),
                                                     .rule = pattern.rule(),
                                                     .pattern = pattern.number(),
                                                     .deed = Deed::trigger});
    fire({next_firing_, {timer->direction, pattern.number()}, cursor.hit(), cursor.value()});
    cursor.advance();
  }
}

void Conductor::fire(const Firing& firing) noexcept {
  if (firing_count_++ < most_firings_kept) firings_.push_back(firing);
  for (const auto& [cue, direction] : members_[firing.trigger.direction].listeners) {
    if (cue->trigger.number == firing.trigger.number && cue->value.value_or(firing.value) == firing.value)
      post(direction, &cue->change, firing.time);
  }
}

void Conductor::post(std::uint32_t direction, const Change* change, Time time) noexcept {
  members_[direction].shaper->post(change, time);
  if (!std::exchange(members_[direction].stirred, true)) stirred_.push_back(direction);
}

}  // namespace linksmith
