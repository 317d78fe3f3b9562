// The part of a Shaper that changes it while it runs.
#include <algorithm>
#include <map>
#include <tuple>

#include "shape/shaper.h"

namespace linksmith {
namespace {

bool counts_alike(const PatternUse& a, const PatternUse& b) {
  const auto way = [](const PatternUse& use) {
    return std::tuple(use.pattern, use.end, use.start, use.match ? use.match->text() : "", use.per_flow,
                      use.count, use.max_flows, use.flow_timeout);
  };
  return way(a) == way(b);
}

}  // namespace

Amount Shaper::queued() const noexcept {
  Amount all;
  for (const auto& pipe : pipes_) {
    all.frames += pipe->queued().frames;
    all.bytes += pipe->queued().bytes;
  }
  return all;
}

void Shaper::change(const Change& change, Time now) {
  advance(now);
  for (const auto& pipe : pipes_) {
    if (change.sets("reorder")) pipe->outlet().allow_holds();
  }
  change.apply_to(conditions_);
  if (!context_.fragments && (conditions_.exempt.is_expression() || conditions_.corrupt.payload))
    context_.fragments.emplace();
  resolve_classes(clock_);
  steer(clock_);
}

// Frames that wait for a trace have started it.
void Shaper::start_clocks_again() noexcept {
  for (FlowClass& flow : context_.classes) {
    if (&flow.pipe->owner() == &flow && flow.pipe->has_backlog())
      flow.trace_origin = std::min(flow.trace_origin, clock_);
  }
  if (conductor_.has_begun()) begin(clock_);
  conductor_.review();
  resolve_classes(clock_);
  steer(clock_);
}

void Shaper::rewind(Time now) noexcept {
  settle(now);
  position_ = 0;
  for (PatternRun& pattern : context_.patterns) pattern.rewind();
  for (const auto& pipe : pipes_) pipe->rewind();
  for (FlowClass& flow : context_.classes) {
    flow.random = RandomEffects(draws_of(flow.rule));
    flow.own_drift = JitterDrift(draws_of(flow.rule));
    flow.position = 0;
    flow.trace_origin = never;
  }
  starters_.clear();
  for (const ClockStarter& starter : settings_.starters) starters_.push_back(&starter);
  start_clocks_again();
}

Handover Shaper::hand_over() {
  Handover handover{settings_, conditions_, position_, {}, context_.latest_release};
  for (FlowClass& flow : context_.classes) {
    Outlet& outlet = flow.pipe->outlet();
    // With slots, a frame's time is known only once it has been through them. Nothing will come before it
    // now.
    if (flow.pipe->owner().conditions.slot.on()) outlet.advance(never - Duration(1));
    handover.classes.push_back({flow.name(), flow.pipe->rate(),
                                std::max(*flow.latest_deadline, outlet.slots().latest()), flow.own_drift});
  }
  return handover;
}

FlowClass* Shaper::class_named(std::string_view rule) noexcept {
  const auto found = std::ranges::find(context_.classes, rule, &FlowClass::name);
  return found == context_.classes.end() ? nullptr : &*found;
}

void Shaper::inherit(const Handover& handover, Shaper* earlier, const Change& change, Time now) {
  clock_ = now;
  position_ = handover.position;
  context_.latest_release = handover.latest_release;
  conditions_ = handover.conditions;
  change.apply_to(conditions_);
  // Under other rules, any packet may be of a connection that has others in flight.
  const auto match_of = [](const FlowRule& rule) { return rule.match ? rule.match->text() : ""; };
  const bool same_rules =
      std::ranges::equal(settings_.shaping.flows, handover.settings.shaping.flows, {}, match_of, match_of);
  const Time latest =
      std::ranges::max(handover.classes, {}, &Handover::Class::latest_deadline).latest_deadline;
  const bool same_seed = settings_.draws.at(1) == handover.settings.draws.at(1);
  if (earlier == nullptr && same_seed) {
    context_.classes.front().position = position_;
    context_.classes.front().own_drift = handover.classes.front().drift;
  }
  if (earlier != nullptr && context_.fragments && earlier->context_.fragments)
    std::swap(context_.fragments, earlier->context_.fragments);
  for (FlowClass& flow : context_.classes) {
    *flow.latest_deadline =
        std::max(*flow.latest_deadline, same_rules ? handover.classes[flow.number].latest_deadline : latest);
    if (flow.latest_from) flow.latest_from->front() = *flow.latest_deadline;
    const FlowClass* const before = earlier == nullptr ? nullptr : earlier->class_named(flow.name());
    if (before == nullptr) continue;
    flow.own_policer = before->own_policer;
    flow.trace_origin = before->trace_origin;
    flow.latest_across_lan = before->latest_across_lan;
    if (class_named(flow.name()) == &flow)
      ledger_.by_rule[flow.number] = (flow.accounts = before->accounts).get();
    if (!same_seed) continue;
    std::tie(flow.random, flow.position) = std::pair(before->random, before->position);
    flow.own_drift = before->own_drift;
  }
  inherit_patterns(handover, earlier);
  resolve_classes(now);
}

void Shaper::inherit_patterns(const Handover& handover, Shaper* earlier) {
  std::multimap<const Pattern*, std::pair<const PatternUse*, std::size_t>> unclaimed;
  for (const PatternUse* const use : handover.settings.shaping.all_patterns())
    unclaimed.emplace(use->pattern.get(), std::pair(use, unclaimed.size()));
  for (PatternRun& pattern : context_.patterns) {
    for (auto [entry, end] = unclaimed.equal_range(pattern.use().pattern.get()); entry != end; ++entry) {
      const auto [use, index] = entry->second;
      PatternRun* const before = earlier == nullptr ? nullptr : &earlier->context_.patterns[index];
      const std::string_view rule = before == nullptr ? "" : earlier->context_.classes[before->rule()].name();
      if (rule != context_.classes[pattern.rule()].name() || !counts_alike(*use, pattern.use())) continue;
      if (before == nullptr) pattern.shared().position = handover.position;
      if (before != nullptr) pattern.swap_progress(*before);
      unclaimed.erase(entry);
      break;
    }
  }
}

Pipe& Shaper::pipe_for(Packet& packet, std::optional<std::string_view>& sender) {
  const FlowClass* const flow = context_.by_rule[rule_of(packet)];
  if (sender != flow->pipe->owner().name()) sender.reset();
  Ticket& ticket = packet.ticket;
  ticket.rule = flow->number;
  ticket.delay_pattern = ticket.rate_pattern = ticket.reorder_pattern = 0;
  if (ticket.followers != 0) flow->pipe->outlet().allow_holds();
  return *flow->pipe;
}

void Shaper::resume(const Handover& handover) noexcept {
  start_clocks_again();
  for (const auto& pipe : pipes_) {
    const auto before = std::ranges::find(handover.classes, pipe->owner().name(), &Handover::Class::rule);
    pipe->resume(clock_, before == handover.classes.end() ? pipe->rate() : before->rate);
  }
}

}  // namespace linksmith
