#include "shape/pipe.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/units.h"
#include "packet/edits.h"

namespace linksmith {

void Pipe::tune(Time now, Level timed_rate, Time trace_origin) noexcept {
  const Conditions& conditions = owner_.conditions;
  if (!std::exchange(tuned_, true)) {
    for (const PatternRun* const pattern : owner_.patterns) {
      const std::uint64_t top = pattern->use().pattern->largest_value();
      if (pattern->effect() == Effect::rate) stalled_rate_ = std::max(stalled_rate_, {top});
    }
  } else if (conditions.trace.get() != trace_) {
    trace_origin_ = now;
    trace_stage_.reset();
  }
  trace_ = conditions.trace.get();
  if (trace_origin_ == never) trace_origin_ = trace_origin;
  if (conditions.aqm != aqm_) {
    aqm_ = conditions.aqm;
    red_ = {};
    codel_ = {};
    pie_ = {};
  }
  timed_rate_ = timed_rate;
  set_pace(now);
  limit_ = QueueLimit(conditions.queue_at(nominal_rate()));
}

std::uint64_t Pipe::wanted_pace() const noexcept {
  // Between frames, a bucket goes on filling at the rate of the last.
  if (frame_rate_ != own_value && (head_ != nullptr || owner_.conditions.burst != 0)) return frame_rate_;
  if (timed_rate_.value != own_value) return timed_rate_.value;
  // Exempt frames start no clock, so until another frame has, they pass at once.
  if (trace_ != nullptr) return trace_origin_ == never ? unlimited_rate : traced;
  return owner_.conditions.rate.limited() ? owner_.conditions.rate.bits_per_second : unlimited_rate;
}

BitRate Pipe::nominal_rate() const noexcept {
  if (pace_ != 0 && pace_ < unlimited_rate) return {pace_};
  const BitRate own = owner_.conditions.nominal_rate();
  return own.limited() ? own : stalled_rate_;
}

void Pipe::set_pace(Time now) noexcept {
  const std::uint64_t pace = wanted_pace();
  const std::uint64_t burst = owner_.conditions.burst;
  if (pace == pace_ && burst == burst_ && (pace != traced || trace_stage_)) return;
  // A frame whose last bit has just gone is not held up. Into or out of a trace, one under way starts again.
  const bool sent = taken_ && due_ <= now && pace_ != traced;
  if (!sent && (pace == traced || pace_ == traced)) taken_ = false;
  pace_ = pace;
  burst_ = burst;
  not_before_ = now;
  limit_ = QueueLimit(owner_.conditions.queue_at(nominal_rate()));
  if (pace == traced) trace_stage_.emplace(*trace_, trace_origin_, now);
  if (pace == 0) rate_.pause(now);
  const Time done = pace == 0 ? never : rate_.retune(now, {pace < unlimited_rate ? pace : 0}, burst);
  if (head_ != nullptr && !sent) due_ = taken_ ? done : ready_time();
}

Amount Pipe::queued() const noexcept {
  Amount amount{backlog_.frames + outlet_.waiting().frames, backlog_.bytes + outlet_.waiting().bytes};
  if (taken_) amount.remove(head_->link);
  return amount;
}

Signal Pipe::judge(const Packet& packet, std::uint32_t charged, std::uint64_t draw) noexcept {
  if (aqm_.kind == Aqm::Kind::pie)
    return pie_.on_arrival(aqm_, packet.arrival, queued().bytes > 2 * std::uint64_t{charged}, draw);
  std::uint64_t idle_frames = 0;
  if (backlog_.frames == 0) {
    const Duration idle = std::min<Duration>(packet.arrival - std::exchange(idle_since_, packet.arrival),
                                             std::chrono::hours(24));
    idle_frames = bytes_in(nominal_rate(), idle) / charged;
  }
  return red_.on_arrival(aqm_, queued(), idle_frames, draw);
}

bool Pipe::has_room(const Packet& packet, std::uint32_t charged) noexcept {
  const Amount amount = queued();
  const QueueLimit limit =
      packet.queue_frames == own_value ? limit_ : QueueLimit({QueueSize::Unit::packets, packet.queue_frames});
  if (limit.admits(amount, charged)) {
    const bool yields = limit.yields(amount, log_.pool());
    if (yields && !packet.ticket.probe) ++context_.ledger.accounts.queue_cut;
    return !yields;
  }
  // A frame that need not wait needs no room.
  return backlog_.frames == 0 && amount.frames == 0 && pace_ != 0 && pace_ != traced &&
         rate_.takes_at_once(packet.arrival, charged);
}

void Pipe::push(Record& record) noexcept {
  const Time arrival = record.time;
  backlog_.add(record.link);
  only_probed_ = backlog_.frames == 1 && Ticket::of(record).probe;
  if (backlog_.frames == 1) line_up(arrival);
  advance(arrival);
}

void Pipe::line_up(Time now) noexcept {
  head_ = &log_.next_to_serve();
  frame_rate_ = Ticket::of(*head_).rate;
  set_pace(now);
  due_ = ready_time();
}

Time Pipe::ready_time() noexcept {
  if (pace_ == 0) return never;
  return pace_ == traced ? trace_stage_->ready(head_->time)
                         : rate_.ready(std::max(head_->time, not_before_), head_->link);
}

void Pipe::serve_until(Time now) noexcept {
  while (head_ != nullptr && due_ <= now) {
    const Time time = due_;
    if (taken_) {
      outlet_.add(aqm_.kind == Aqm::Kind::codel ? moved_apart(remove_head()) : remove_head(), time);
    } else {
      take();
    }
    if (head_ != nullptr) continue;
    if (backlog_.frames != 0) {
      line_up(time);
      continue;
    }
    if (!only_probed_) idle_since_ = time;
    set_pace(time);
    if (aqm_.kind == Aqm::Kind::pie) pie_.on_departure(aqm_, time, {});
  }
}

void Pipe::take() noexcept {
  Ledger& ledger = context_.ledger;
  const Ticket& ticket = Ticket::of(*head_);
  const Duration sojourn = due_ - head_->time;
  if (aqm_.kind == Aqm::Kind::pie) pie_.on_departure(aqm_, due_, sojourn);
  if (aqm_.kind == Aqm::Kind::codel && !ticket.probe) {
    const std::uint32_t full_size = owner_.conditions.charge(owner_.conditions.mtu.value_or(ethernet_mtu) +
                                                             std::uint32_t{ethernet_header_size});
    if (codel_.signals(aqm_, due_, sojourn, backlog_.bytes - head_->link > full_size, ticket.may_mark)) {
      ledger.log({.time = due_, .deed = ticket.may_mark ? Deed::mark : Deed::drop, .reason = Drop::aqm},
                 *head_);
      if (!ticket.may_mark) {
        ledger.count_drop(Drop::aqm, ticket);
        --ledger.accounts.in_flight;
        not_before_ = due_;
        Record& dropped = remove_head();
        ledger.keeper.give_up(dropped);
        return log_.unpin(dropped);
      }
      ++ledger.accounts.marked;
      mark_congestion(ledger.keeper.bytes_of(*head_));
    }
  }
  if (const Level level = ticket.rate != own_value ? Level{ticket.rate, ticket.rate_pattern} : timed_rate_;
      level.value != own_value)
    ledger.log({.time = due_, .value = level.value, .pattern = level.pattern, .deed = Deed::rate}, *head_);
  if (!ticket.probe)
    context_.transit.add(
        sojourn, [&] { return Duration(context_.defers_delay ? 0 : context_.delay_of(ticket).value); });
  taken_ = true;
  due_ = pace_ == traced ? trace_stage_->send(head_->link)
                         : rate_.send(std::max(head_->time, not_before_), head_->link);
}

Record& Pipe::remove_head() noexcept {
  backlog_.remove(head_->link);
  head_ = nullptr;
  taken_ = false;
  due_ = never;
  return log_.take_out(Ticket::records);
}

// CoDel can drop any number of frames between two that it sends, and a chunk is free only as a whole.
Record& Pipe::moved_apart(Record& record) noexcept {
  const auto size = static_cast<std::size_t>(record.following(Ticket::records) - &record) * sizeof(Record);
  Record* const copy = survivors_.append(size - sizeof(Record));
  if (copy == nullptr) return record;
  std::memcpy(copy, &record, size);
  log_.unpin(record);
  return survivors_.take_out(Ticket::records);
}

void Pipe::rewind() noexcept {
  trace_origin_ = never;
  trace_stage_.reset();
  outlet_.slots().rewind();
}

void Pipe::resume(Time now, const RateStage& rate) noexcept {
  not_before_ = idle_since_ = now;
  rate_ = rate;
  if (pace_ == 0) rate_.pause(now);
  const Time done = pace_ == 0 ? never : rate_.retune(now, {pace_ < unlimited_rate ? pace_ : 0}, burst_);
  if (backlog_.frames == 0) return;
  head_ = &log_.next_to_serve();
  taken_ = resumes_sending_ && pace_ != traced;
  due_ = taken_ ? done : ready_time();
}

Record* Pipe::take_waiting() noexcept {
  if (backlog_.frames == 0) return nullptr;
  head_ = &log_.next_to_serve();
  return &remove_head();
}

void Pipe::clear() noexcept {
  const auto give_up = [this](Record& record) {
    context_.ledger.keeper.give_up(record);
    log_.unpin(record);
  };
  while (Record* const record = take_waiting()) give_up(*record);
  outlet_.clear(give_up);
}

}  // namespace linksmith
