// The part of a Pipeline that applies settings, initially and at run time. A rule that keeps its name keeps
// its state, its queue and the queued frames, and an unchanged pattern keeps its position. A change therefore
// disturbs only what it names.
#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "link/pipeline/background_load.h"
#include "link/pipeline/pipeline.h"

namespace linksmith::pipeline {
namespace {

bool counts_alike(const PatternUse& a, const PatternUse& b) {
  const auto way = [](const PatternUse& use) {
    return std::tuple(use.pattern, use.end, use.start, use.match ? use.match->text() : "", use.per_flow,
                      use.count, use.max_flows, use.flow_timeout);
  };
  return way(a) == way(b);
}

bool classifies_alike(const Shaping& a, const Shaping& b) {
  const auto match_of = [](const FlowRule& rule) {
    return std::pair(rule.prefix, rule.match ? rule.match->text() : "");
  };
  return std::ranges::equal(a.flows, b.flows, {}, match_of, match_of);
}

}  // namespace

void Pipeline::revise(Plan& plan, const Revision& revision, Time now) {
  // The scheduler may have posted changes that point into the old Wiring, so advance past them first.
  advance(plan.wiring ? std::max(now, scheduler_.latest_post()) : now);
  given_.trunk = revision.settings.shaping.trunk;
  if (given_.trunk.on()) {
    // A trunk that the direction is about to join may be ahead or behind.
    Trunk& trunk = scheduler_.trunk(given_.trunk.id);
    advance(trunk.clock());
    trunk.make_changes(clock_);
    trunk.advance(clock_);
  }
  apply(revision.change);
  if (!plan.wiring) {
    preallocate(plan, queues_, clock_);
    resolve_rules(clock_);
    return modulate(clock_);
  }
  for (const Rule* const rule : rules_) {
    if (rule->overrides) rule->overrides->forget_until(revision.rules_known_until);
  }
  wire(plan, clock_);
  scheduler_.join(*this, settings(), wiring_->patterns, std::min(clock_, revision.scheduled_until));
  start_clocks_again();
}

std::vector<Pipeline::Lane> Pipeline::lanes() const {
  std::vector<Lane> all;
  all.reserve(rules_.size());
  for (const Rule* const rule : rules_) {
    Time latest = std::max(rule->order->latest, rule->order->latest_moved);
    if (rule->order->latest_from) latest = std::max(latest, std::ranges::max(*rule->order->latest_from));
    all.push_back({rule->order->owner, rule->queue->owner().id, latest});
  }
  return all;
}

void Pipeline::wire(Plan& plan, Time now) {
  std::swap(wiring_, plan.wiring);
  Wiring* const earlier = plan.wiring.get();
  for (PatternRun& pattern : earlier != nullptr ? std::span(earlier->patterns) : std::span<PatternRun>())
    pattern.catch_up(counter_of(pattern));
  Transition transition{earlier != nullptr ? earlier->classifier : nullptr, lanes(), {}};
  const std::vector<std::uint16_t> earlier_ids = rule_ids_;
  const std::vector<Queue*> earlier_queues = queues_;
  const bool is_reseeded = earlier != nullptr && earlier->settings.draws.at(1) != settings().draws.at(1);

  if (!context_.defers_delay) {
    for (const Lane& lane : transition.lanes)
      context_.latest_undeferred = std::max(context_.latest_undeferred, lane.latest);
  }
  context_.is_up_leg = settings().is_up_leg();
  context_.defers_delay = settings().defers_delay;
  takes_carry_ = settings().carries_over && !context_.is_up_leg;
  follows_scheduler_ = !settings().scheduled_events.empty() ||
                       std::ranges::count(wiring_->patterns, Effect::trigger, &PatternRun::effect) != 0;
  hits_.reserve(wiring_->patterns.size());
  arm_starters();

  // These two vectors keep removed rules and queues alive until their frames have been moved.
  const std::vector<RuleMemory::Owned<Rule>> retired_rules = match_rules();
  std::vector<RuleMemory::Owned<Queue>> retired_queues;
  queues_.clear();
  for (std::size_t i = 0; i < wiring_->parents.size(); ++i) {
    Rule& parent = *rules_[wiring_->parents[i]];
    rules_[i + 1]->parent = &parent;
    rules_[i + 1]->tallied = nullptr;
    if (&parent != &link_ && !parent.settings->patterns.empty()) parent.tallied = &parent;
  }
  std::span<PatternRun> patterns = wiring_->patterns;
  for (Rule* const rule : rules_) {
    if (is_reseeded) rule->restart(settings().draws);
    const std::size_t count =
        (rule == &link_ ? settings().shaping.patterns : rule->settings->patterns).size();
    connect(*rule, patterns.first(count), retired_queues);
    patterns = patterns.subspan(count);
  }
  inherit_patterns(is_reseeded ? nullptr : earlier);
  for (Queue* const queue : earlier_queues) {
    queue->is_touched = false;
    if (timer_queue_) timer_queue_->cancel(*queue);
    if (queue->egress) queue->egress->slots.forget_patterns();
    if (queue->egress && is_reseeded)
      queue->egress->slots.restart(settings().draws.named(queue->owner().name));
  }
  touched_.clear();
  touched_.reserve(queues_.size());
  preallocate(plan, earlier_queues, now);
  resolve_rules(now);
  modulate(now);
  if (shard_.shared) publish_positions();
  if (earlier == nullptr) return;

  for (Queue* const queue : earlier_queues) {
    if (queue->egress) queue->egress->regroup(now, queue->rank);
  }
  const auto place_of = [](const Lane& lane) { return std::pair(lane.order, lane.queue); };
  if (!classifies_alike(earlier->settings.shaping, settings().shaping) || earlier_ids != rule_ids_ ||
      !std::ranges::equal(transition.lanes, lanes(), {}, place_of, place_of))
    move_frames(std::move(transition), earlier_ids, earlier_queues, now);
  for (Queue* const queue : queues_) touch(*queue);
}

// Matches the new rules to the existing ones by name. Returns the rules that were removed.
std::vector<RuleMemory::Owned<Rule>> Pipeline::match_rules() {
  std::multimap<std::string, RuleMemory::Owned<Rule>> unclaimed;
  for (auto& rule : std::exchange(own_rules_, {})) unclaimed.emplace(rule->name, std::move(rule));
  std::vector<Rule*>& by_id = context_.rules_by_id;
  has_many_rules_ = settings().shaping.flows.size() > 128;
  if (has_many_rules_) memory_.expect_many();
  rules_ = {&link_};
  rule_ids_ = {0};
  for (const FlowRule& given : settings().shaping.flows) {
    if (const auto known = unclaimed.lower_bound(given.name);
        known != unclaimed.end() && known->first == given.name) {
      own_rules_.push_back(std::move(unclaimed.extract(known).mapped()));
    } else {
      // Ids are assigned round-robin, so that a removed rule's frames have left before its id is reused.
      do {
        last_rule_id_ = static_cast<std::uint16_t>(last_rule_id_ % (tag::rule_ids - 1) + 1);
        by_id.resize(std::max<std::size_t>(by_id.size(), last_rule_id_ + 1U));
      } while (by_id[last_rule_id_] != nullptr);
      context_.reporter.by_rule.resize(by_id.size());
      of_forgotten_rules_ += std::exchange(context_.reporter.by_rule[last_rule_id_], {});
      by_id[last_rule_id_] = own_rules_
                                 .emplace_back(memory_.make<Rule>(given.name, last_rule_id_, settings().draws,
                                                                  shard_.shared.get()))
                                 .get();
    }
    own_rules_.back()->settings = &given;
    rules_.push_back(own_rules_.back().get());
    rule_ids_.push_back(rules_.back()->id);
  }
  has_rules_ = !own_rules_.empty();
  has_had_rules_ = has_had_rules_ || has_rules_;
  std::vector<RuleMemory::Owned<Rule>> gone;
  for (auto& [name, rule] : unclaimed) {
    by_id[rule->id] = nullptr;
    rule->background.reset();
    gone.push_back(std::move(rule));
  }
  return gone;
}

// Decides what the rule shares with its parent, and which patterns apply to it.
void Pipeline::connect(Rule& rule, std::span<PatternRun> own_patterns,
                       std::vector<RuleMemory::Owned<Queue>>& retired) {
  const FlowRule* const given = rule.settings;
  rule.bypass = given != nullptr && given->bypass;
  const bool inherits = given != nullptr && !rule.bypass;
  const bool has_own_queue = given != nullptr && given->has_own_queue();
  if (has_own_queue && !rule.own_queue)
    rule.own_queue = memory_.make<Queue>(context_, rule, settings().index + rule.id);
  if (!has_own_queue && rule.own_queue) retired.push_back(std::move(rule.own_queue));
  Rule& parent = given != nullptr ? *rule.parent : link_;
  rule.queue = has_own_queue ? rule.own_queue.get() : given != nullptr ? parent.queue : &queue_;
  if (given == nullptr || has_own_queue) {
    rule.queue->rank = rule.id;
    rule.queue->number = static_cast<std::uint16_t>(queues_.size());
    queues_.push_back(rule.queue);
    if (shard_.shared && !rule.queue->share)
      rule.queue->share =
          std::make_unique<QueueShare>(shard_.shared->ledger_of(rule.id), context_.pool, *join_lateness_);
  }

  if (given != nullptr && !given->scheduled.empty() && !rule.overrides) {
    rule.overrides = std::make_unique<Rule::Overrides>();
    rule.overrides->change.keys.reserve(effects::all().size());
    rule.overrides->times.reserve(effects::all().size());
  }
  const auto sets = [&](std::string_view key) { return given->may_set(key); };
  const auto inherits_drift = [&] {
    Conditions keys = settings().shaping;
    std::vector<const Rule*> above;
    for (const Rule* each = &parent; each != &link_; each = each->parent) above.push_back(each);
    for (const Rule* const each : above | std::views::reverse) each->settings->change.apply_to(keys);
    return keys.jitter_drifts();
  };
  const bool shares_order = inherits && !has_own_queue && !sets("delay") && !sets("jitter") &&
                            !sets("bypassed") && !given->has_pattern(Effect::delay) &&
                            !(sets("distribution") && inherits_drift());
  rule.order = shares_order ? parent.order : &rule.own_order;
  rule.drift = shares_order && !sets("jitter_reorders") && !sets("jitter_waits") && !sets("distribution")
                   ? parent.drift
                   : &rule.own_drift;
  rule.is_timed_as_link = given == nullptr || (parent.is_timed_as_link && rule.drift == &link_.own_drift &&
                                               !given->has_pattern(Effect::jitter));
  if (Order& order = *rule.order; takes_carry_ && !order.latest_from) {
    order.latest_from = std::make_unique<std::array<Time, Order::senders>>();
    order.latest_from->front() = order.latest;
  } else if (!takes_carry_ && order.latest_from) {
    order.latest = std::max(order.latest, std::ranges::max(*order.latest_from));
    order.latest_from.reset();
  }
  if (!context_.keeps_meta) rule.latest_across_lan = rule.order->latest + rule.keys.delay;

  if (inherits && rule.tallied == nullptr) rule.tallied = parent.tallied;
  rule.patterns = inherits ? parent.patterns : std::vector<PatternRun*>();
  for (PatternRun& run : own_patterns) {
    run.rule = rule.id;
    // Jitter needs the slow path if each packet is logged, or if an up leg must fill in a LegCarry for it.
    run.gives_jitter = run.can_give_jitter() && !context_.reporter.logs() && !context_.is_up_leg;
    run.rewind(rule.id == 0 ? position_ : rule.counted());
    if (run.effect() != Effect::slot) rule.patterns.push_back(&run);
  }
  rule.filtering.clear();
  std::ranges::copy_if(rule.patterns, std::back_inserter(rule.filtering), &PatternRun::filters_packets);
  rule.per_packet.reserve(rule.patterns.size());
  rule.modulating.reserve(rule.patterns.size());
  rule.filters_packets = !rule.filtering.empty();
}

void Pipeline::inherit_patterns(Wiring* earlier) {
  std::multimap<std::pair<const Pattern*, std::uint16_t>, PatternRun*> unclaimed;
  for (PatternRun& run : earlier != nullptr ? std::span(earlier->patterns) : std::span<PatternRun>())
    unclaimed.emplace(std::pair(run.use().pattern.get(), run.rule), &run);
  for (PatternRun& run : wiring_->patterns) {
    const auto [first, end] = unclaimed.equal_range({run.use().pattern.get(), run.rule});
    const auto same = std::find_if(
        first, end, [&](const auto& entry) { return counts_alike(entry.second->use(), run.use()); });
    if (same == end) {
      run.id = last_pattern_id_ = static_cast<std::uint16_t>(last_pattern_id_ % 0xffff + 1);
    } else {
      run.take_over(*same->second);
      unclaimed.erase(same);
    }
  }
}

// Allocates everything that the settings can need, so that events and triggers do not have to.
void Pipeline::preallocate(const Plan& plan, std::span<Queue* const> earlier, Time now) {
  const WorstCase::Preallocation& needs = plan.preallocation;
  if (plan.looks_past_ip && !context_.fragments) context_.fragments.emplace();
  context_.keeps_meta = needs.keeps_meta;
  context_.dequeues_out_of_order = std::ranges::any_of(needs.queues, &WorstCase::QueueNeeds::has_many_queues);
  plant_classes(needs, earlier, now);
  for (std::size_t number = 0; number < rules_.size(); ++number) {
    Rule& rule = *rules_[number];
    if (!needs.has_background[number]) rule.background.reset();
    if (needs.has_background[number] && !rule.background)
      rule.background = std::make_unique<BackgroundLoad>(*class_timers_, rule);
  }
  if (queues_.size() == 1 && !queue_.node) {
    if (timer_queue_) timer_queue_->cancel(queue_);
    timer_queue_.reset();
    class_timers_ = nullptr;
    own_class_timers_.reset();
    touched_.clear();
    queue_.is_touched = false;
  } else if (!timer_queue_) {
    timer_queue_ = std::make_unique<TimerQueue<Queue>>();
  }
  context_.egress_timers = timer_queue_.get();
  std::vector<bool> have_new_egress(queues_.size());
  for (Queue* const queue : queues_) {
    const WorstCase::QueueNeeds& own = needs.queues[queue->number];
    if ((own.holds_back || own.has_slots) && !queue->egress) {
      queue->egress = std::make_unique<EgressStage>(context_, queue->owner(),
                                                    settings().draws.named(queue->owner().name));
      have_new_egress[queue->number] = true;
    }
    if (own.holds_back) queue->egress->allow_holds(queues_.size());
    if (own.reorders)
      (queue->egress ? queue->egress->line : context_.line)
          .expect_disorder(needs.longest_latency, own.frames);
    if (queue->egress) queue->egress->slots.forget_patterns();
  }
  for (PatternRun& run : wiring_->patterns) {
    if (run.effect() == Effect::slot) context_.rule_of(run.rule).queue->egress->slots.add(run);
  }
  if (queues_.size() > 1) context_.line.expect_disorder(needs.longest_latency, needs.frames);
  if (!plan.wiring && std::ranges::count(have_new_egress, true) != 0) return_to_egress(have_new_egress, now);
  is_simple_ = !timer_queue_ && !queue_.egress && context_.line.keeps_order();
}

// When a change adds slots or reordering to a queue, moves its frames that are not yet due to its
// EgressStage.
void Pipeline::return_to_egress(const std::vector<bool>& queues, Time now) {
  const Time moved_until = transitions_.empty() ? now : std::max(now, transitions_.back().ends);
  for (RecordList all = context_.line.take_all(); !all.empty();) {
    Record& record = all.take_front();
    const Rule* const rule = context_.rules_by_id[record.rule()];
    const bool is_its = record.time > moved_until && rule != nullptr && queues[rule->queue->number];
    (is_its ? rule->queue->egress->line : context_.line).add(record, record.time, is_its ? 0 : record.rank());
  }
}

// Call after a rule change. Reclassifies the queued frames, and keeps frames that are already in flight ahead
// of later frames of their connections.
void Pipeline::move_frames(Transition transition, const std::vector<std::uint16_t>& ids,
                           const std::vector<Queue*>& queues, Time now) {
  std::vector<const Lane*> lane_of(tag::rule_ids);
  for (std::size_t number = 0; number < ids.size(); ++number)
    lane_of[ids[number]] = &transition.lanes[number];
  // With slots, a frame's departure time is known only after the slot stage. A single queue stays in order
  // anyway.
  for (Queue* const queue :
       queues.size() > 1 || queues_.size() > 1 ? std::span(queues) : std::span<Queue* const>()) {
    if (!queue->egress) continue;
    const bool stays = has_queue(*queue);
    EgressStage& egress = *queue->egress;
    // Flushing a stage that reorders would hold up later frames that are due sooner.
    const bool flushes = !stays || egress.keeps_order();
    const Time latest = flushes ? egress.flush(!stays, queue->rank) : Time{};
    for (Lane& lane : transition.lanes) {
      if (lane.queue != queue->owner().id) continue;
      lane.latest = flushes ? std::max(lane.latest, latest)
                            : egress.slots.latest_for(lane.latest, context_.reporter.accounts.in_flight);
    }
  }

  const auto rule_for = [&](Record& record) -> Rule& {
    Headers headers = context_.headers_of(record);
    // A frame stays in its rule if a rewrite has changed the headers that took it there.
    if (Rule* const own = context_.rules_by_id[record.rule()];
        own != nullptr && transition.classifier && ids[transition.classifier->find(headers.view)] != own->id)
      return *own;
    return *rules_[wiring_->classifier ? wiring_->classifier->find(headers.view) : 0];
  };
  // Returns the record to keep in place of this one, which has been in `queue`.
  const auto move_to = [&](Rule& rule, Record& record, const Queue* queue) {
    const Time floor = floor_between(*lane_of[record.rule()], rule);
    Record* kept = floor > now || rule.queue != queue ? rule.queue->log().copy(record, true) : nullptr;
    if (kept != nullptr) {
      kept->meta().not_before = std::max(kept->meta().not_before, floor);
      rule.order->latest_moved = std::max(rule.order->latest_moved, kept->meta().not_before);
      context_.pool.leave(&record);
    } else {
      kept = &record;
    }
    move_count(*kept, rule.id);
    kept->tag = (kept->tag & ~tag::rule_mask) | std::uint32_t{rule.id} << tag::rule_shift;
    rule.has_jittered = rule.has_jittered || kept->timing != 0;
    return kept;
  };
  // A load does not follow its rule to another queue.
  const auto has_lost_its_queue = [&](const Record& record, const Queue* queue) {
    const Rule* const rule = context_.rules_by_id[record.rule()];
    if (rule != nullptr && rule->queue == queue) return false;
    context_.reporter.count_background(record.rule(), {.dropped = 1});
    context_.pool.leave(&record);
    return true;
  };
  // A frame that a class is sending goes on, unless later frames of its connection could then overtake it.
  std::vector<ClassNode*> nodes{sending_trunk()};
  for (const Queue* const queue : queues) nodes.push_back(queue->node.get());
  for (ClassNode* const node : nodes | std::views::reverse) {
    ClassNode::Frame* const frame = node != nullptr ? &node->held() : nullptr;
    if (frame == nullptr || frame->record == nullptr || frame->record->is_probe()) continue;
    if (frame->record->is_background()) {
      if (!has_queue(*frame->origin)) frame->origin = &queue_;
      continue;
    }
    Rule& rule = rule_for(*frame->record);
    if (rule.queue != frame->origin && (!rule.queue->node || &rule.queue->node->root() != node)) {
      put_back(*node, now);
    } else {
      frame->record = move_to(rule, *frame->record, frame->origin);
      frame->origin = rule.queue;
    }
  }
  RecordList moved;
  for (Queue* const queue : queues) {
    queue->sift(now, [&](Record& record) -> Record* {
      if (record.is_probe()) return &record;
      if (record.is_background()) return has_lost_its_queue(record, queue) ? nullptr : &record;
      Rule& rule = rule_for(record);
      Record* const kept = move_to(rule, record, queue);
      if (rule.queue == queue) return kept;
      moved.push_back(*kept);
      return nullptr;
    });
  }
  while (!moved.empty()) {
    Record& record = moved.take_front();
    Queue& queue = *context_.rule_of(record.rule()).queue;
    queue.adopt(record, now);
  }

  transition.ends = std::ranges::max(transition.lanes, {}, &Lane::latest).latest;
  if (!transitions_.empty()) transition.ends = std::max(transition.ends, transitions_.back().ends);
  std::erase_if(transitions_, [now](const Transition& earlier) { return earlier.ends < now; });
  if (transition.ends >= now) transitions_.push_back(std::move(transition));
}

// A reclassified frame counts as received by its new rule.
void Pipeline::move_count(Record& record, std::uint16_t rule) noexcept {
  const auto count = record.has_meta() && record.meta().copy ? &Accounts::duplicated : &Accounts::received;
  --(context_.reporter.by_rule[record.rule()].*count);
  ++(context_.reporter.by_rule[rule].*count);
}

void Pipeline::end_transitions() noexcept {
  transitions_.clear();
  parses_all_ = context_.fragments.has_value();
}

}  // namespace linksmith::pipeline
