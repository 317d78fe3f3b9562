#include "shape/shaper.h"

#include <algorithm>

#include "packet/edits.h"
#include "shape/decider.h"
#include "shape/memory_need.h"

namespace linksmith {
namespace {

// Whether a rule's own keys stand in for a pattern of the direction.
bool overrides(const FlowRule& rule, Effect effect) {
  using enum Effect;
  if (effect == rate || effect == queue) return rule.has_own_queue();
  if (effect == delay || effect == jitter) return rule.change.sets(effect == delay ? "delay" : "jitter");
  return effect == loss_rate && rule.change.sets("loss");
}

bool looks_past_ip(const DirectionSettings& settings) {
  const auto keys_do = [](const Conditions& keys) {
    return keys.exempt.is_expression() || keys.corrupt.payload;
  };
  const auto pattern_does = [](const PatternUse& use) { return use.picks_packets() || use.payload; };
  const auto starter_does = [](const ClockStarter& each) {
    return !each.filters.empty() || each.needs_tcp_data;
  };
  return !settings.shaping.flows.empty() || std::ranges::any_of(settings.starters, starter_does) ||
         keys_do(settings.shaping) || std::ranges::any_of(settings.shaping.patterns, pattern_does) ||
         std::ranges::any_of(settings.cues, [&](const Cue& cue) { return keys_do(cue.change.values); });
}

}  // namespace

Shaper::Shaper(const DirectionSettings& settings, ChunkPool& pool, Keeper& keeper, Conductor& conductor,
               TransitTimes& transit)
    : settings_(settings),
      conductor_(conductor),
      ledger_(settings.index, settings.taps, keeper),
      context_{ledger_, transit, settings.is_up_leg(), settings.defers_delay,
               Envelope(settings).holds_back()},
      conditions_(settings.shaping) {
  context_.patterns.reserve(settings.shaping.all_patterns().size());  // classes point into it
  if (looks_past_ip(settings)) context_.fragments.emplace();
  add_class(nullptr, pool);
  for (const FlowRule& rule : settings.shaping.flows) add_class(&rule, pool);
  for (const ClockStarter& starter : settings.starters) starters_.push_back(&starter);
  follows_conductor_ = !settings.cues.empty() ||
                       std::ranges::count(context_.patterns, Effect::trigger, &PatternRun::effect) != 0;
  resolve_classes({});
  steer({});
}

DrawStream Shaper::draws_of(const FlowRule* rule) const noexcept {
  return settings_.draws.named(rule == nullptr ? std::string_view() : rule->name);
}

void Shaper::add_class(const FlowRule* rule, ChunkPool& pool) {
  const auto number = static_cast<std::uint16_t>(context_.classes.size());
  const DrawStream draws = draws_of(rule);
  FlowClass& flow = context_.classes.emplace_back(rule, number, draws);
  context_.by_rule.push_back(&flow);
  ledger_.by_rule.push_back(flow.accounts.get());
  FlowClass& link = context_.classes.front();
  if (settings_.carries_over && !context_.is_up_leg)
    flow.latest_from = std::make_shared<std::array<Time, Ticket::senders>>();
  const bool own_queue = rule == nullptr || rule->has_own_queue();
  flow.pipe =
      own_queue ? pipes_.emplace_back(std::make_unique<Pipe>(context_, flow, draws, pool)).get() : link.pipe;
  if (rule != nullptr && !rule->bypass) {
    const Change& keys = rule->change;
    if (!keys.sets("policer")) flow.policer = link.policer;
    if (!own_queue && !keys.sets("delay") && !keys.sets("jitter") && !rule->has_pattern(Effect::delay) &&
        !(keys.sets("distribution") && settings_.shaping.jitter_drifts())) {
      flow.latest_deadline = link.latest_deadline;
      flow.latest_from = link.latest_from;
      if (!keys.sets("jitter_reorders") && !keys.sets("jitter_waits") && !keys.sets("distribution"))
        flow.drift = link.drift;
    }
    flow.patterns = link.patterns;
    std::ranges::copy_if(link.ruling, std::back_inserter(flow.ruling),
                         [&](const PatternRun* run) { return !overrides(*rule, run->effect()); });
    std::ranges::copy_if(link.steering, std::back_inserter(flow.steering),
                         [&](const PatternRun* run) { return !overrides(*rule, run->effect()); });
  }
  for (const PatternUse& use : rule == nullptr ? settings_.shaping.patterns : rule->patterns) {
    PatternRun& run =
        context_.patterns.emplace_back(use, static_cast<std::uint16_t>(context_.patterns.size() + 1), number);
    if (use.effect() == Effect::slot) {
      flow.pipe->outlet().slots().add(run);
      continue;
    }
    flow.patterns.push_back(&run);
    if (use.effect() != Effect::trigger) (use.steers() ? flow.steering : flow.ruling).push_back(&run);
  }
}

void Shaper::begin(Time now) noexcept {
  if (settings_.shaping.trace_start == ClockStart::run) conductor_.start_clock({settings_.index, 0}, now);
  for (const PatternRun& pattern : context_.patterns) {
    if (pattern.use().start == ClockStart::run)
      conductor_.start_clock({settings_.index, pattern.number()}, now);
  }
}

void Shaper::start_clock(std::uint16_t number, Time now) noexcept {
  const auto start = [now](Time& origin) { origin = origin == never ? now : origin; };
  if (number != 0) return start(context_.patterns[number - 1U].shared().origin);
  for (FlowClass& flow : context_.classes) start(flow.trace_origin);
}

void Shaper::post(const Change* change, Time time) noexcept {
  if (inbox_.full()) settle(inbox_.front().time);
  inbox_.push_back({change, std::max(time, inbox_.empty() ? clock_ : inbox_.back().time)});
}

void Shaper::resolve_classes(Time now) noexcept {
  for (FlowClass& flow : context_.classes) {
    flow.conditions = flow.bypasses() ? Conditions{} : conditions_;
    if (flow.rule != nullptr) flow.rule->change.apply_to(flow.conditions);
    flow.random.use(flow.conditions);
    flow.own_drift.tune(flow.conditions);
    flow.drifts = flow.conditions.jitter_drifts() ||
                  (!flow.conditions.jitter_reorders && !flow.conditions.jitter_waits &&
                   std::ranges::any_of(flow.ruling, [](const PatternRun* run) { return run->use().drifts; }));
    flow.own_policer.retune(now, flow.conditions.policer.rate, flow.conditions.policer.burst);
  }
}

void Shaper::steer(Time now) noexcept {
  next_steering_ = never;
  for (FlowClass& flow : context_.classes) {
    Level rate;
    flow.timed_delay = {};
    for (PatternRun* const pattern : flow.steering) {
      Standing& standing = pattern->shared();
      const std::uint64_t position = standing.position_at(now);
      const Level level{position == 0 ? own_value : standing.cursor.level_at(position), pattern->number()};
      if (level.value != own_value) (pattern->effect() == Effect::rate ? rate : flow.timed_delay) = level;
      next_steering_ =
          std::min(next_steering_, standing.time_of(position == 0 ? 1 : standing.cursor.next_step(position)));
    }
    if (&flow.pipe->owner() == &flow)
      flow.pipe->tune(now, rate, flow.trace_origin <= now ? flow.trace_origin : never);
  }
}

bool Shaper::rests(Time now) const noexcept {
  return std::ranges::all_of(pipes_, [now](const auto& pipe) { return pipe->rests(now); });
}

void Shaper::settle(Time now) noexcept {
  now = std::max(now, clock_);
  while (true) {
    const Time posted = inbox_.empty() ? never : inbox_.front().time;
    const Time time = std::max(std::min(posted, next_steering_), clock_);
    if (time > now) break;
    for (const auto& pipe : pipes_) pipe->advance(time - Duration(1));
    // While nothing is queued, only the last of the steps matters.
    if (const Time skip_to = std::min(posted, now); skip_to > time && rests(time)) {
      next_steering_ = skip_to;
      continue;
    }
    clock_ = time;
    if (posted <= time) {
      for (; !inbox_.empty() && inbox_.front().time <= time; inbox_.pop_front()) {
        if (inbox_.front().change != nullptr) inbox_.front().change->apply_to(conditions_);
      }
      resolve_classes(time);
    }
    steer(time);
  }
  for (const auto& pipe : pipes_) pipe->advance(now);
  clock_ = now;
}

Time Shaper::next_deadline() const noexcept {
  Time next = inbox_.empty() ? never : inbox_.front().time;
  if (follows_conductor_) next = std::min(next, conductor_.next_firing());
  if (next_steering_ < next && !rests(clock_)) next = next_steering_;
  for (const auto& pipe : pipes_) {
    const RecordList& ready = pipe->outlet().ready();
    next = std::min(next, ready.empty() ? pipe->next_step() : ready.front().time);
  }
  return next;
}

bool Shaper::find_first_fragment(Packet& packet) noexcept {
  if (!context_.fragments) return true;
  const FragmentTable::Lookup found = context_.fragments->visit(packet.bytes, packet.length, packet.arrival);
  if (found.first != nullptr) packet.follow(*found.first);
  return !found.is_later_fragment || found.first != nullptr;
}

FlowClass& Shaper::classify(Packet& packet) noexcept {
  for (FlowClass* const flow : std::span(context_.by_rule).subspan(1)) {
    if (!flow->rule->match || flow->rule->match->matches(packet.view)) return *flow;
  }
  return *context_.by_rule.front();
}

void Shaper::start_trace(FlowClass& owner, Time now) noexcept {
  if (settings_.shaping.trace_start != ClockStart::direction)
    return conductor_.start_clock({settings_.index, 0}, now);
  owner.trace_origin = now;
  if (owner.conditions.trace) post(nullptr, now);
}

void Shaper::start_opposite_clocks(Packet& packet) noexcept {
  std::erase_if(starters_, [&](const ClockStarter* starter) {
    const auto matches = [&](const Filter& filter) { return filter.matches(packet.view); };
    const bool starts =
        std::ranges::all_of(starter->filters, matches) && (!starter->needs_tcp_data || packet.has_tcp_data());
    if (starts) conductor_.start_clock(starter->clock, packet.arrival);
    return starts;
  });
}

// Triggers fire and clocks start before the packet meets any effect.
void Shaper::count(Packet& packet, FlowClass& flow) noexcept {
  packet.ticket.position = ++position_;
  packet.rule_position = ++flow.position;
  if (FlowClass& owner = *context_.by_rule[flow.pipe->owner().number]; owner.trace_origin == never)
    start_trace(owner, packet.arrival);
  if (!starters_.empty()) start_opposite_clocks(packet);
  for (PatternRun* const pattern : flow.patterns) {
    const PatternId id{settings_.index, pattern->number()};
    if (pattern->count(packet)) conductor_.start_clock(id, packet.arrival);
    Standing* const standing = pattern->current();
    if (pattern->effect() != Effect::trigger || standing == nullptr ||
        (pattern->use().timed() && !pattern->use().per_flow))
      continue;
    for (PatternCursor& cursor = standing->cursor; cursor.hit() <= standing->position; cursor.advance()) {
      ledger_.log({.value = cursor.value(), .pattern = id.number, .deed = Deed::trigger}, packet);
      conductor_.fire({packet.arrival, id, cursor.hit(), cursor.value()});
    }
  }
  if (packet.untracked) ++ledger_.accounts.untracked;
  if (!inbox_.empty() || conductor_.next_firing() <= packet.arrival) advance(packet.arrival);
}

LegCarry Shaper::carry_of(const Ticket& ticket) const noexcept {
  const FlowClass& flow = *context_.by_rule[ticket.rule];
  const bool has_own_order = flow.latest_deadline == &flow.own_latest_deadline;
  return {ticket.note, ticket.replaces_delay, ticket.loss_spent,
          ticket.early    ? LegCarry::early
          : has_own_order ? flow.number
                          : std::uint16_t{0}};
}

// On a down leg, changes the delay as the up leg asks.
void Shaper::take_carry(Packet& packet) noexcept {
  Ticket& ticket = packet.ticket;
  const LegCarry carry = packet.carry;
  const auto own = static_cast<std::int64_t>(carry.replaces_delay ? 0 : context_.delay_of(ticket).value);
  ticket.delay = static_cast<std::uint64_t>(std::max<std::int64_t>(own + carry.extra_delay(), 0));
  ticket.delay_pattern = 0;
  ticket.passes = true;
  if (!carry.replaces_delay) return;
  ticket.jitter = {};
  ticket.drifts = false;
}

bool Shaper::decide(Packet& packet) noexcept {
  ++context_.arrivals;
  if (!find_first_fragment(packet)) ++ledger_.accounts.stray_fragments;
  FlowClass& flow = classify(packet);
  packet.ticket.rule = flow.number;
  ++flow.accounts->received;
  const Filter& exempt = conditions_.exempt;
  const bool counted =
      !flow.bypasses() &&
      !(exempt.is_expression() ? exempt.matches(packet.view) : exempt.matches(packet.bytes, packet.length));
  if (counted) count(packet, flow);
  std::optional<Drop> refusal;
  if (over_mtu(packet.bytes, packet.length, conditions_.mtu.value_or(no_mtu))) refusal = Drop::mtu;
  if (conditions_.down || flow.conditions.down) refusal = Drop::down;
  if (counted) {
    if (!linksmith::decide(packet, flow, refusal, ledger_)) return false;
  } else if (decide_exempt(packet, flow); refusal) {
    ledger_.drop(*refusal, packet);
    return false;
  }
  if (flow.latest_from) packet.ticket.note_sender(packet.bytes, packet.carry.order);
  if (packet.carry.extra_delay() != 0 || packet.carry.replaces_delay) take_carry(packet);
  return true;
}

void Shaper::corrupt(Packet& packet) noexcept {
  linksmith::corrupt(packet, context_.class_of(packet.ticket), ledger_);
}

Pipe* Shaper::offer(Packet& packet, std::uint32_t& charged) noexcept {
  Ticket& ticket = packet.ticket;
  FlowClass& flow = context_.class_of(ticket);
  Pipe& pipe = *flow.pipe;
  const auto drop = [&](Drop reason, std::uint16_t pattern = 0) -> Pipe* {
    ledger_.drop(reason, packet, pattern);
    return nullptr;
  };
  charged = pipe.owner().conditions.charge(packet.length);
  if (flow.conditions.policer.rate.limited()) {
    if (!flow.policer->takes_at_once(packet.arrival, charged)) return drop(Drop::policer);
    flow.policer->send(packet.arrival, charged);
  }
  ticket.may_mark = flow.conditions.ecn && is_ecn_capable(packet.bytes);
  if (pipe.owner().conditions.aqm.draws() && ticket.counts()) {
    Signal signal = pipe.judge(packet, charged, flow.random.aqm_draw(packet.rule_position));
    if (signal == Signal::congestion && !ticket.may_mark) signal = Signal::drop;
    if (signal != Signal::none)
      ledger_.decided(Effect::aqm, flow.number, packet.rule_position, 0, signal == Signal::congestion);
    if (signal > packet.signal)
      std::tie(packet.signal, packet.signal_pattern) = std::pair(signal, std::uint16_t{0});
  }
  if (packet.signal == Signal::drop || (packet.signal == Signal::congestion && !is_ecn_capable(packet.bytes)))
    return drop(Drop::aqm, packet.signal_pattern);
  if (!pipe.has_room(packet, charged)) return drop(Drop::queue, packet.queue_pattern);
  if (packet.signal == Signal::congestion) {
    mark_congestion(packet.bytes);
    ++ledger_.accounts.marked;
    ledger_.log({.pattern = packet.signal_pattern, .deed = Deed::mark, .reason = Drop::aqm}, packet);
  }
  if (ticket.early || ticket.followers != 0) {
    ++ledger_.accounts.reordered;
    ledger_.log({.value = ticket.followers, .pattern = ticket.reorder_pattern, .deed = Deed::reorder},
                packet);
  }
  if (ledger_.watches_queue()) ledger_.queued(packet, pipe.queued().bytes);
  return &pipe;
}

Pipe& Shaper::pipe_for_probe(Packet& packet) noexcept {
  FlowClass& link = *context_.by_rule.front();
  decide_exempt(packet, link);
  packet.ticket.probe = true;
  packet.ticket.jitter = -conditions_.jitter;
  return *link.pipe;
}

void Shaper::clear() noexcept {
  for (const auto& pipe : pipes_) pipe->clear();
}

std::vector<PatternResult> Shaper::pattern_results(Time end) const {
  std::vector<PatternResult> results;
  results.reserve(context_.patterns.size());
  for (const PatternRun& pattern : context_.patterns) results.push_back(pattern.result(end));
  return results;
}

std::vector<RuleResult> Shaper::rule_results() const {
  std::vector<RuleResult> results;
  results.reserve(context_.classes.size());
  for (const FlowClass& flow : context_.classes)
    results.push_back({std::string(flow.name()), *flow.accounts, flow.position});
  return results;
}

}  // namespace linksmith
