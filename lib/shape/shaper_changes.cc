// The part of a Shaper that changes it while it runs.
#include <algorithm>

#include "shape/shaper.h"

namespace linksmith {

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
    flow.position = 0;
    flow.trace_origin = never;
  }
  starters_.clear();
  for (const ClockStarter& starter : settings_.starters) starters_.push_back(&starter);
  start_clocks_again();
}

Handover Shaper::hand_over() const noexcept {
  Pipe& pipe = *pipes_.front();
  const Time latest = std::max(*context_.classes.front().latest_deadline, pipe.outlet().slots().latest());
  return {conditions_, pipe.rate(), pipe.sending(), latest, position_};
}

void Shaper::inherit(const Handover& handover, const Change& change, Time now) noexcept {
  clock_ = now;
  conditions_ = handover.conditions;
  change.apply_to(conditions_);
  for (FlowClass& flow : context_.classes) *flow.latest_deadline = handover.latest_deadline;
  resolve_classes(now);
}

void Shaper::inherit_progress(Shaper& earlier) noexcept {
  position_ = earlier.position_;
  for (std::size_t i = 0; i < context_.patterns.size(); ++i)
    context_.patterns[i].swap_progress(earlier.context_.patterns[i]);
  for (FlowClass& flow : context_.classes) {
    const FlowClass& before = earlier.context_.classes[flow.number];
    flow.random = before.random;
    flow.position = before.position;
    flow.trace_origin = before.trace_origin;
    flow.own_policer = before.own_policer;
    *flow.latest_deadline = std::max(*before.latest_deadline, before.pipe->outlet().slots().latest());
  }
  resolve_classes(clock_);
}

void Shaper::inherit_progress(std::uint64_t position) noexcept {
  position_ = context_.classes.front().position = position;
  for (PatternRun& pattern : context_.patterns) pattern.shared().position = position;
}

Pipe& Shaper::pipe_for(Packet& packet, bool being_sent) {
  FlowClass* flow = &classify(packet);
  if (being_sent && flow->pipe != pipes_.front().get()) flow = &context_.classes.front();
  Ticket& ticket = packet.ticket;
  ticket.rule = flow->number;
  ticket.delay_pattern = ticket.rate_pattern = ticket.reorder_pattern = 0;
  if (ticket.followers != 0) flow->pipe->outlet().allow_holds();
  return *flow->pipe;
}

void Shaper::resume(const Handover& handover) noexcept {
  start_clocks_again();
  pipes_.front()->resume(clock_, handover.rate, handover.sending);
  for (const auto& pipe : pipes().subspan(1)) pipe->resume(clock_, pipe->rate(), false);
}

}  // namespace linksmith
