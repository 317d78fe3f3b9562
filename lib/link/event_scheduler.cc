#include "link/event_scheduler.h"

#include <algorithm>
#include <utility>

#include "link/pipeline/pipeline.h"

namespace linksmith::inline link {

EventScheduler::EventScheduler() { firings_.reserve(most_firings_kept); }
EventScheduler::~EventScheduler() = default;

pipeline::Trunk& EventScheduler::trunk(std::uint32_t id) {
  std::unique_ptr<pipeline::Trunk>& known = trunks_[id];
  if (!known) known = std::make_unique<pipeline::Trunk>(id);
  return *known;
}

EventScheduler::Member& EventScheduler::member(std::uint32_t index) {
  if (index >= members_.size()) members_.resize(index + 1);
  wakeups_.reserve(members_.capacity());
  return members_[index];
}

void EventScheduler::leave(std::uint32_t index) {
  const auto is_its = [index](const auto& entry) { return entry.direction == index; };
  for (const ScheduledEvent& scheduled : members_[index].scheduled_events) {
    if (!scheduled.at) std::erase_if(members_[scheduled.trigger.direction].listeners, is_its);
  }
  std::erase_if(timers_, is_its);
  std::erase_if(schedule_, is_its);
}

void EventScheduler::join(pipeline::Pipeline& direction, const DirectionSettings& settings,
                          std::span<pipeline::PatternRun> patterns, Time past) {
  if (member(settings.index).pipeline != nullptr) leave(settings.index);
  members_[settings.index].pipeline = &direction;
  if (direction.shard().shared) board_ = &direction.shard().shared->board();
  members_[settings.index].scheduled_events = settings.scheduled_events;
  const auto earlier_entries = std::ssize(schedule_);
  for (const ScheduledEvent& scheduled : settings.scheduled_events) {
    if (!scheduled.at) member(scheduled.trigger.direction).listeners.push_back({&scheduled, settings.index});
    if (!scheduled.at) continue;
    Duration next = *scheduled.at;
    if (has_begun() && origin_ + next <= past) {
      if (scheduled.every == Duration::zero()) continue;
      next += ((past - origin_ - next) / scheduled.every + 1) * scheduled.every;
    }
    schedule_.push_back({&scheduled, settings.index, next});
  }
  std::sort(schedule_.begin() + earlier_entries, schedule_.end(), Listener::is_later);
  std::inplace_merge(schedule_.begin(), schedule_.begin() + earlier_entries, schedule_.end(),
                     Listener::is_later);
  for (pipeline::PatternRun& pattern : patterns) {
    const PatternUse& use = pattern.use();
    if (use.effect() == Effect::trigger && use.timed() && !use.per_flow)
      timers_.push_back({&pattern, settings.index});
  }
  if (has_begun()) find_next_firing();
}

void EventScheduler::begin(Time now) noexcept {
  origin_ = now;
  for (const Member& each : members_) {
    if (each.pipeline != nullptr) each.pipeline->begin(now);
  }
  find_next_firing();
}

void EventScheduler::start_clock(PatternId clock, Time now, bool is_by_packet) noexcept {
  if (!has_member(clock.direction)) return;
  const Notice notice{{now, clock, 0, 0}, true, now};
  if (is_by_packet && members_[clock.direction].pipeline->shard().shared) board_->post(notice);
  deliver(notice);
  find_next_firing();
}

// Updates `next_firing_`. Returns the trigger that fires next, or null if a scheduled event or nothing does.
const EventScheduler::Timer* EventScheduler::find_next_firing() noexcept {
  const Timer* first = nullptr;
  next_firing_ = schedule_.empty() || !has_begun() ? never : origin_ + schedule_.back().at;
  for (const Timer& timer : timers_) {
    const pipeline::PatternState& state = timer.pattern->shared();
    if (const Time time = state.time_of(state.cursor.hit()); time < next_firing_) {
      next_firing_ = time;
      first = &timer;
    }
  }
  return first;
}

// Notices and timed events are merged by their times, which gives every shard the same order.
void EventScheduler::fire_until(Time now) noexcept {
  while (true) {
    const Timer* const timer = find_next_firing();
    const bool is_due = next_firing_ <= now && next_firing_ != never;
    const std::optional<Notice> notice =
        board_ != nullptr ? board_->peek(reader_, is_due ? next_firing_ : Time{}) : std::nullopt;
    if (notice && notice->time < next_firing_) {
      ++reader_.next;
      deliver(*notice);
    } else if (is_due) {
      fire_next(timer);
    } else {
      return;
    }
  }
}

void EventScheduler::fire_next(const Timer* timer) noexcept {
  const Time time = next_firing_;
  if (timer == nullptr) {
    const auto [scheduled, direction, at] = schedule_.back();
    schedule_.pop_back();
    if (const Listener again{scheduled, direction, at + scheduled->every}; again.at != at)
      schedule_.insert(std::ranges::upper_bound(schedule_, again, Listener::is_later), again);
    post(direction, scheduled, time);
    if (scheduled->rewind) members_[direction].pipeline->rewind(time);
    return;
  }
  pipeline::PatternRun& pattern = *timer->pattern;
  PatternCursor& cursor = pattern.shared().cursor;
  const Firing firing{time, {timer->direction, pattern.number()}, cursor.hit(), cursor.value()};
  if (pipeline::Pipeline& owner = *members_[timer->direction].pipeline; owner.shard().is_lead) {
    owner.context().reporter.log(
        {.value = firing.value, .pattern = pattern.number(), .type = EventType::trigger},
        {time, pattern.rule});
    record(firing);
  }
  deliver({firing, false, time});
  cursor.advance();
}

void EventScheduler::record(const Firing& firing) noexcept {
  if (firing_count_++ < most_firings_kept) firings_.push_back(firing);
}

void EventScheduler::fire(const Firing& firing) noexcept {
  record(firing);
  const Member& source = members_[firing.trigger.direction];
  if (!source.pipeline->shard().shared || source.listeners.empty())
    return deliver({firing, false, firing.time});
  board_->post({firing, false});
  fire_until(firing.time);
}

void EventScheduler::deliver(const Notice& notice) noexcept {
  const Firing& firing = notice.firing;
  const PatternId id = firing.trigger;
  if (!has_member(id.direction)) return;
  if (notice.starts_clock) {
    members_[id.direction].pipeline->start_clock(id.number, firing.time);
    return post(id.direction, nullptr, notice.time);
  }
  for (const auto& [scheduled, direction, at] : members_[id.direction].listeners) {
    if (scheduled->trigger.number == id.number && scheduled->value.value_or(firing.value) == firing.value)
      post(direction, scheduled, notice.time);
  }
}

void EventScheduler::post(std::uint32_t direction, const ScheduledEvent* event, Time time) noexcept {
  latest_post_ = std::max(latest_post_, time);
  members_[direction].pipeline->post(event, time);
  wake(direction);
}

bool EventScheduler::send_out(std::uint32_t direction, Bytes frame, std::uint32_t priority,
                              Time now) noexcept {
  if (!has_member(direction)) return false;
  wake(direction);
  return members_[direction].pipeline->send_out(frame, priority, now);
}

void EventScheduler::wake(std::uint32_t direction) noexcept {
  if (!std::exchange(members_[direction].needs_wakeup, true)) wakeups_.push_back(direction);
}

}  // namespace linksmith::inline link
