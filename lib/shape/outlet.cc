#include "shape/outlet.h"

#include <algorithm>

namespace linksmith {
namespace {

Time first_time(const RecordList& list) { return list.empty() ? never : list.front().time; }

}  // namespace

// Only now is it known how closely the frame follows the last. A copy has its original's.
[[gnu::always_inline]] inline Duration Outlet::jitter_of(Ticket& ticket, FlowClass& flow,
                                                         Time start) noexcept {
  if (ticket.position == 0) {
    if (ticket.probe || !flow.drifts) return ticket.jitter;
    ticket.borrows = context_.is_up_leg;
    return flow.drift->for_exempt(start);
  }
  if (std::exchange(flow.jittered_position, ticket.position) == ticket.position && ticket.copy)
    return flow.last_jitter;
  const Duration jitter = ticket.drifts ? flow.drift->at(start, ticket.jitter) : ticket.jitter;
  if (flow.drifts) flow.drift->note(start, jitter);
  if (std::exchange(flow.last_jitter, jitter) != jitter && context_.ledger.records()) {
    const std::uint64_t position = flow.position - ((flow.position - ticket.note) & Ticket::position_mask);
    context_.ledger.decided(Effect::jitter, flow.number, position, jitter_value(jitter));
  }
  return jitter;
}

[[gnu::always_inline]] inline void Outlet::give_deadline(Record& record, Time start) noexcept {
  Ticket& ticket = Ticket::of(record);
  FlowClass& flow = context_.class_of(ticket);
  const Conditions& keys = flow.conditions;
  const Level level = context_.delay_of(ticket);
  if (level.pattern != 0)
    context_.ledger.log({.time = start, .value = level.value, .pattern = level.pattern, .deed = Deed::delay},
                        record);
  Time due = start + Duration(level.value) + jitter_of(ticket, flow, start);
  if (!ticket.borrows) due = std::max(due, start);
  const bool is_end_to_end =
      context_.is_up_leg && (level.pattern != 0 ? context_.patterns[level.pattern - 1U].use().end_to_end
                                                : keys.delay_is_end_to_end);
  Time& latest = *flow.latest_deadline;
  if (!keys.jitter_reorders && !ticket.passes) {
    if (latest > due) due = latest;
    if (is_end_to_end) due = std::max(due, flow.latest_across_lan);
  }
  if (flow.latest_from && !ticket.probe) {
    Time& senders_latest = (*flow.latest_from)[ticket.sender()];
    if (!keys.jitter_reorders) due = std::max({due, senders_latest, flow.latest_from->front()});
    senders_latest = std::max(senders_latest, due);
  }
  if (!ticket.probe && !ticket.passes && due > latest) latest = due;
  // The down leg's half of the delay is taken to be as this leg's.
  if (!ticket.probe && !is_end_to_end) flow.latest_across_lan = due + keys.delay;
  record.time = std::max(due, start);
  if (ticket.probe) return;
  // What was held before a change must not be overtaken.
  if (context_.defers_delay) {
    record.time = std::clamp(context_.latest_release, start, record.time);
  } else {
    context_.latest_release = std::max(context_.latest_release, record.time);
  }
  ticket.replaces_delay = is_end_to_end;
  const Duration extra = (is_end_to_end ? std::max(due, record.time) : due) - record.time;
  ticket.note = static_cast<std::uint64_t>(extra.count()) & Ticket::note_mask;
}

void Outlet::add(Record& record, Time start) noexcept {
  if (Ticket& ticket = Ticket::of(record); ticket.early) {
    record.time = start;
    ticket.note = 0;
  } else {
    give_deadline(record, start);
  }
  next_step_ = std::min(next_step_, record.time);
  if (line_.empty() || record.time >= line_.back().time) {
    line_.push_back(record);
  } else {
    wheel_.insert(record);
  }
}

// Of two with one deadline, that in the list came first: a record goes to the wheel only while the list ends
// later.
Record* Outlet::next_from_line(Time limit) noexcept {
  const Time listed = first_time(line_);
  if (!wheel_.empty()) {
    if (Record* const sorted = wheel_.pop_due(std::min(limit, listed - Duration(1)))) return sorted;
  }
  if (listed > limit) return nullptr;
  Record& record = line_.take_front();
  // Later records mostly lie just beyond, and have long left the cache.
  for (const int ahead : {64, 68}) __builtin_prefetch(&record + ahead);
  return &record;
}

void Outlet::step_until(Time now) noexcept {
  while (true) {
    // At equal times, a timeout comes before a follower.
    const Time timeout = next_timeout();
    if (Record* const record = next_from_line(std::min(now, timeout - Duration(1)))) {
      if (Ticket::of(*record).followers != 0) {
        holds_->hold(*record,
                     record->time + context_.class_of(Ticket::of(*record)).conditions.reorder_timeout);
      } else {
        pass(*record, record->time);
      }
    } else if (holding() && timeout <= now) {
      if (Record* const expired = holds_->take_expired(timeout)) emit(*expired, timeout);
    } else {
      break;
    }
  }
  while (!waiting_.empty() && waiting_.front().time <= now) {
    Record& record = waiting_.take_front();
    waiting_amount_.remove(record.length());
    make_ready(record);
  }
  next_step_ = std::min({first_time(line_), wheel_.next_deadline(), next_timeout(), first_time(waiting_)});
}

// Sends a record on, and then each held one for which it was the last follower. One of those is in turn a
// follower of those that were held before it.
void Outlet::pass(Record& record, Time time) noexcept {
  emit(record, time);
  if (!holding() || !Ticket::of(record).counts()) return;
  RecordList freed;
  holds_->pass(record, false, freed);
  while (!freed.empty()) {
    Record& next = freed.take_front();
    emit(next, time);
    holds_->pass(next, true, freed);
  }
}

void Outlet::emit(Record& record, Time time) noexcept {
  // It would use up a slot's draws.
  if (Ticket::of(record).probe) return make_ready(record);
  record.time = slots_.place(time, record.length());
  if (record.time == time && waiting_.empty()) return make_ready(record);
  waiting_amount_.add(record.length());
  waiting_.push_back(record);
}

void Outlet::make_ready(Record& record) noexcept {
  Ticket::of(record).turn = context_.arrivals;
  ready_.push_back(record);
}

}  // namespace linksmith
