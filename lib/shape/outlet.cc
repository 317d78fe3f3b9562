#include "shape/outlet.h"

#include <algorithm>

namespace linksmith {
namespace {

Time first_time(const RecordList& list) { return list.empty() ? never : list.front().time; }

}  // namespace

void Outlet::add(Record& record, Time start) noexcept {
  const Ticket& ticket = Ticket::of(record);
  FlowClass& flow = context_.class_of(ticket);
  record.time = start;
  if (!ticket.early) {
    const Level level =
        ticket.delay != own_value ? Level{ticket.delay, ticket.delay_pattern} : flow.timed_delay;
    if (level.value != own_value)
      context_.ledger.log(
          {.time = start, .value = level.value, .pattern = level.pattern, .deed = Deed::delay}, record);
    const Duration delay = level.value == own_value ? flow.conditions.delay : Duration(level.value);
    record.time += std::max(delay + ticket.jitter, Duration::zero());
    Time& latest = *flow.latest_deadline;
    if (!flow.conditions.jitter_reorders) record.time = std::max(latest, record.time);
    if (!ticket.probe) latest = std::max(latest, record.time);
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
