// The part of a Pipeline that keeps its clock, follows events and triggers, and gives its results.
#include "link/pipeline/pipeline.h"

#include <algorithm>
#include <ranges>

#include "link/pipeline/background_load.h"

namespace linksmith::pipeline {

Pipeline::Pipeline(const DirectionSettings& settings, ChunkPool& pool, FrameAccess& frame_access,
                   EventScheduler& scheduler, Shard shard)
    : scheduler_(scheduler),
      counters_{shard.shared ? &shard.shared->counters() : nullptr},
      context_(settings.index, settings.taps, pool, frame_access, link_, scheduler),
      queue_(context_, link_, settings.index),
      link_("", 0, settings.draws, shard.shared.get()),
      shard_(std::move(shard)) {
  given_ = settings.shaping;
  Plan plan(settings, true);
  wire(plan, {});
  scheduler_.join(*this, wiring_->settings, wiring_->patterns, {});
}

void Pipeline::begin(Time now) noexcept {
  tune_loads(std::max(now, clock_));
  if (settings().shaping.trace_start == ClockStart::run)
    scheduler_.start_clock({settings().index, 0}, now, false);
  for (const PatternRun& pattern : wiring_->patterns) {
    if (pattern.use().start == ClockStart::run)
      scheduler_.start_clock({settings().index, pattern.number()}, now, false);
  }
}

void Pipeline::start_clock(std::uint16_t number, Time now) noexcept {
  // Two shards may start a clock at nearly the same time. They settle on the earlier.
  const auto start = [&](Time& origin) {
    origin = origin == never || shard_.shared ? std::min(origin, now) : origin;
  };
  if (number != 0) return start(wiring_->patterns[number - 1U].shared().origin);
  for (Rule* const rule : rules_) start(rule->trace_origin);
}

void Pipeline::post(const ScheduledEvent* event, Time time) noexcept {
  if (pending_changes_.full()) apply_due_changes(pending_changes_.front().time);
  pending_changes_.push_back(
      {event, std::max(time, pending_changes_.empty() ? clock_ : pending_changes_.back().time)});
  note_next_change(std::min(next_change_, pending_changes_.front().time));
}

void Pipeline::note_next_change(Time time) noexcept {
  next_change_ = time;
  if (trunk_ != nullptr) trunk_->expect_change(time);
}

void Pipeline::invalidate_fast_path() noexcept {
  ++epoch_;
  fast_path_ = {0};
}

void Pipeline::apply(const Change& change, std::uint16_t number) noexcept {
  // Connections that have just changed lanes rely on their earlier frames leaving the slots by a known time.
  if (!transitions_.empty() && transitions_.back().ends >= clock_ && change.sets("slot")) {
    for (Queue* const queue : queues_) {
      if (queue->egress) queue->egress->flush(false, queue->rank);
    }
  }
  number == 0 ? change.apply_to(given_) : rules_[number]->overrides->add(change, clock_);
}

void Pipeline::resolve_rules(Time now) noexcept {
  const Conditions& keys = link_.keys;
  for (Rule* const rule : rules_) {
    rule->resolve(given_);
    rule->tune(now);
    const bool places_jitter = std::ranges::count(rule->per_packet, Effect::jitter, &PatternRun::effect) != 0;
    most_jitter_ = std::max(most_jitter_, places_jitter ? std::chrono::hours(1) : rule->jitter->reach());
  }
  longest_fast_path_ = keys.mtu ? *keys.mtu + std::uint32_t{ethernet_header_size} : no_mtu;
  slow_path_type_bits_ = keys.exempt.type_bits();
  parses_all_ = context_.fragments || !transitions_.empty();
  invalidate_fast_path();
  if (scheduler_.has_begun()) tune_loads(now);
}

void Pipeline::tune_loads(Time now) noexcept {
  for (const Rule* const rule : class_timers_ != nullptr ? rules_ : std::span<Rule*>()) {
    if (rule->background) rule->background->tune(now);
  }
}

void Pipeline::modulate(Time now, bool has_new_keys) noexcept {
  next_modulation_ = never;
  Duration least_delay = Duration::max();
  bool may_cut_delay = false;
  for (Rule* const rule : rules_) {
    Level rate;
    rule->timed_delay = {};
    for (PatternRun* const pattern : rule->modulating) {
      PatternState& state = pattern->shared();
      const std::uint64_t position = state.position_at(now);
      const Level level = pattern->level_of(position == 0 ? own_value : state.cursor.level_at(position));
      if (level.is_set()) (pattern->effect() == Effect::rate ? rate : rule->timed_delay) = level;
      next_modulation_ =
          std::min(next_modulation_, state.time_of(position == 0 ? 1 : state.cursor.next_step(position)));
    }
    rule->delay = rule->timed_delay.is_set() ? Duration(rule->timed_delay.value) : rule->keys.delay;
    least_delay = std::min(least_delay, rule->delay);
    if (has_new_keys) {
      may_cut_delay = may_cut_delay || rule->queue->egress || rule->keys.reorder.odds.share.fraction > 0 ||
                      std::ranges::count(rule->per_packet, Effect::delay, &PatternRun::effect) != 0;
    }
    if (lead_) rule->order->latest = std::max(rule->order->latest, context_.line.released_until);
    if (&rule->queue->owner() != rule || (!has_new_keys && rule->queue->has_timed_rate(rate))) continue;
    rule->queue->tune(now, rate, rule->trace_origin <= now ? rule->trace_origin : never);
    touch(*rule->queue);
  }
  if (class_timers_ != nullptr) tune_classes(now);
  queue_.least_delay = std::max(least_delay - most_jitter_, Duration::zero());
  if (has_new_keys) is_least_delay_sure_ = !may_cut_delay;
  note_next_change(
      std::min(next_modulation_, pending_changes_.empty() ? never : pending_changes_.front().time));
}

bool Pipeline::is_idle_at(Time now) const noexcept {
  if (class_timers_ != nullptr && class_timers_->next_step() != never) return false;
  return std::ranges::all_of(queues_, [now](const Queue* queue) { return queue->is_idle_at(now); });
}

// Makes the changes that are due by `now`.
void Pipeline::apply_due_changes(Time now) noexcept {
  if (trunk_ != nullptr) clock_ = std::max(clock_, trunk_->clock());
  now = std::max(now, clock_);
  // Frames due by `clock_` have already left, before a change for that same time was known.
  Time entered = clock_;
  while (true) {
    const Time posted = pending_changes_.empty() ? never : pending_changes_.front().time;
    next_change_ = std::min(posted, next_modulation_);
    const Time time = std::max(next_change_, clock_);
    if (time > now) break;
    const Time before = time == entered ? time : time - Duration(1);
    timer_queue_ ? advance_many(before) : queue_.advance(before);
    // While nothing is queued, only the last of the steps matters.
    if (const Time skip_to = std::min(posted, now); skip_to > time && is_idle_at(time)) {
      next_modulation_ = skip_to;
      continue;
    }
    clock_ = time;
    entered = never;
    bool changes_keys = false;
    for (; !pending_changes_.empty() && pending_changes_.front().time <= time; pending_changes_.pop_front()) {
      const ScheduledEvent* const event = pending_changes_.front().event;
      if (event != nullptr) apply(event->change, event->rule);
      changes_keys = changes_keys || event != nullptr;
    }
    if (changes_keys) resolve_rules(time);
    if (posted <= time) invalidate_fast_path();
    modulate(time, posted <= time);
  }
  clock_ = now;
}

// A queue that has just received a frame has usually sent it by the next burst, and so never needs a timer.
void Pipeline::advance_many(Time now) noexcept {
  const auto advance_one = [&](Queue& queue) {
    queue.advance(now);
    timer_queue_->by(queue.next_step(), queue);
  };
  if (trunk_ != nullptr) {
    trunk_->advance(now);
  } else if (class_timers_ != nullptr) {
    class_timers_->advance(now);
  }
  if (touched_due_ <= now) {
    for_each_prefetched(
        std::span(touched_),
        [](const Queue* queue) __attribute__((always_inline)) { queue->prefetch_state<true>(); },
        [](const Queue* queue) __attribute__((always_inline)) { queue->prefetch_head(); },
        [&](Queue* queue) {
          queue->is_touched = false;
          advance_one(*queue);
        });
    touched_.clear();
    touched_due_ = never;
  }
  while (Queue* const queue = timer_queue_->pop_due(now)) advance_one(*queue);
}

Time Pipeline::prepare_early_release(Time until) noexcept {
  advance_queues();
  if (is_simple_) return until;
  const Time settled = clock_ + least_delay();
  until = std::min({until, settled, std::max(clock_, std::min(next_change_, scheduler_.next_firing()))});
  return context_.line.released_until = std::max(context_.line.released_until, until);
}

Time Pipeline::next_deadline_with_changes(Time next) const noexcept {
  if (!pending_changes_.empty()) next = std::min(next, pending_changes_.front().time);
  if (follows_scheduler_) next = std::min(next, scheduler_.next_firing());
  // On a trunk no step can be skipped, so they must not pile up.
  return next_modulation_ < next && (trunk_ != nullptr || !is_idle_at(clock_)) ? next_modulation_ : next;
}

void Pipeline::arm_starters() noexcept {
  starters_.clear();
  for (const ClockStarter& starter : settings().starters) starters_.push_back(&starter);
}

// A queue with a backlog starts its trace's clock at once.
void Pipeline::start_clocks_again() noexcept {
  for (Rule* const rule : rules_) {
    for (Rule* above = &rule->queue->owner() == rule && rule->queue->backlog() != 0 ? rule : nullptr;
         above != nullptr; above = above->parent)
      above->trace_origin = std::min(above->trace_origin, clock_);
  }
  arm_starters();
  if (scheduler_.has_begun()) begin(clock_);
  scheduler_.refresh_next_firing();
  resolve_rules(clock_);
  modulate(clock_);
}

void Pipeline::rewind(Time now) noexcept {
  make_changes(now);
  advance_queues();
  position_ = 0;
  ++counters_.rewinds;
  for (PatternRun& pattern : wiring_->patterns) pattern.rewind(0);
  for (Queue* const queue : queues_) queue->rewind();
  for (Rule* const rule : rules_) {
    rule->restart(settings().draws);
    rule->trace_origin = never;
  }
  start_clocks_again();
}

void Pipeline::clear() noexcept {
  const Time end = never - Duration(1);
  leave_trunk(clock_);
  for (Queue* const queue : queues_ | std::views::reverse) {
    if (queue->node) put_back(*queue->node, clock_);
  }
  for (Queue* const queue : queues_) {
    queue->sift(clock_, [this](Record& record) {
      context_.free_record(record);
      return nullptr;
    });
    if (queue->egress) queue->egress->advance(end, 0);
  }
  context_.line.release_each(end, [this](Record& record) { context_.free_record(record); });
}

LegCarry Pipeline::carry_of(Record& record) const noexcept {
  if (!record.has_meta()) return {};
  const PacketMeta& meta = record.meta();
  const Rule* const rule = context_.rules_by_id[record.rule()];
  return {static_cast<std::uint64_t>(meta.extra_delay.count()) & LegCarry::extra_mask, meta.replaces_delay,
          meta.loss_spent,
          meta.early        ? LegCarry::early
          : rule == nullptr ? record.rule()
                            : rule->order->owner};
}

Amount Pipeline::queued() const noexcept {
  Amount all;
  for (const Queue* const queue : queues_) all += queue->queued();
  return all;
}

std::vector<PatternResult> Pipeline::pattern_results(Time end) const {
  std::vector<PatternResult> results;
  results.reserve(wiring_->patterns.size());
  for (const PatternRun& pattern : wiring_->patterns) {
    results.push_back(pattern.result(counter_of(pattern), end));
    // Such a pattern counts the other shards' packets too.
    if (!shard_.is_lead && !pattern.filters_packets()) results.back().after_end = 0;
  }
  return results;
}

std::vector<RuleResult> Pipeline::rule_results() const {
  const Reporter& reporter = context_.reporter;
  Accounts others = of_forgotten_rules_;
  for (const Accounts& accounts : std::span(reporter.by_rule).subspan(1)) others += accounts;
  const Accounts& all = reporter.accounts;
  Accounts rest{all.received - others.received, all.duplicated - others.duplicated, all.sent - others.sent,
                all.sent_bytes - others.sent_bytes};
  for (std::size_t i = 0; i < rest.drops.size(); ++i) rest.drops[i] = all.drops[i] - others.drops[i];
  std::vector<RuleResult> results;
  results.reserve(rules_.size());
  for (const Rule* const rule : rules_)
    results.push_back({rule->name, rule == &link_ ? rest : reporter.by_rule[rule->id],
                       rule->bypass ? 0 : rule->position,
                       rule->own_queue ? rule->own_queue->queued().frames : 0, rule->keys.down, rule->id,
                       rule->keys.is_bypassed});
  for (std::size_t number = wiring_->parents.size(); number != 0; --number) {
    if (const std::uint16_t parent = wiring_->parents[number - 1]; parent != 0) {
      results[parent].accounts += results[number].accounts;
      results[parent].queued += results[number].queued;
    }
  }
  return results;
}

std::vector<std::uint64_t> Pipeline::sent_bytes_by_rule() const {
  std::vector<std::uint64_t> bytes(has_rules_ ? context_.reporter.by_rule.size() : 0);
  for (std::size_t number = wiring_->parents.size(); number != 0; --number) {
    const std::uint16_t id = rule_ids_[number];
    bytes[rule_ids_[wiring_->parents[number - 1]]] += bytes[id] += context_.reporter.by_rule[id].sent_bytes;
  }
  return bytes;
}

std::vector<std::pair<std::string, Change>> Pipeline::rule_changes() const {
  std::vector<std::pair<std::string, Change>> changes;
  for (const Rule* const rule : rules_) {
    if (rule->overrides && !rule->overrides->times.empty())
      changes.emplace_back(rule->name, rule->overrides->change);
  }
  return changes;
}

bool Pipeline::is_within(std::uint16_t id, std::string_view name) const noexcept {
  const Rule* rule = context_.rules_by_id[id];
  while (rule != nullptr && rule->name != name) rule = rule->parent;
  return rule != nullptr;
}

}  // namespace linksmith::pipeline
