// The part of a Queue that dequeues frames at its rate, or by its trace.
#include <algorithm>

#include "link/packet/edits.h"
#include "link/pipeline/deadlines.h"
#include "link/pipeline/queue.h"

namespace linksmith::pipeline {
namespace {

std::uint64_t placed_rate(Record& record) { return record.has_meta() ? record.meta().rate : own_value; }

// Adapters that give send_followers() one interface to a rate and to a trace.
template <bool Serialises>
struct RateSender {
  RateLimiter& rate;

  auto send_state(std::uint32_t charged) noexcept {
    rate.set_length(charged);
    return rate.send_state<Serialises>();
  }
  void follow(const RateLimiter::SendState<Serialises>& ahead) noexcept { rate.follow(ahead); }
};

struct TraceSender {
  TraceStage& trace;

  TraceStage::SendState send_state(std::uint32_t charged) noexcept { return trace.send_state(charged); }
  void follow(const TraceStage::SendState& ahead) noexcept { trace.follow(ahead); }
};

}  // namespace

void Queue::tune(Time now, Level timed_rate, Time trace_origin) noexcept {
  const Conditions& keys = owner_.keys;
  pacer_.use_trace(owner_.has_own_rate ? keys.trace.get() : nullptr, now, trace_origin);
  if (keys.aqm != aqm_) use_discipline(keys.aqm);
  read_watch();
  frame_cost_ = keys.frame_cost();
  full_size_ = frame_cost_.charge(keys.mtu.value_or(ethernet_mtu) + std::uint32_t{ethernet_header_size});
  timed_rate_ = timed_rate;
  if (share) {
    share->tune(now, link_pace(), keys.burst, owner_.has_frame_rates);
    claims_ = share->is_active();
  }
  if (node && !owner_.has_frame_rates) frame_rate_ = own_value;
  if (set_pace(now) && node) node->repace(now);
  if (node) tell_node(now);
  limit_ = QueueLimit(keys, nominal_rate());
}

void Queue::use_discipline(const effects::Aqm& aqm) noexcept {
  gather();
  // An event that a reload has removed may still have set a discipline for which nothing is allocated.
  const bool lacks_memory = aqm.has_many_queues() &&
                            (!node || aqm.discipline->memory(aqm) > discipline_memory_.size() * cache_line);
  aqm_ = lacks_memory ? effects::Aqm{} : aqm;
  const DisciplineHost host{&context_, owner_.aqm_draws,
                            reinterpret_cast<std::byte*>(discipline_memory_.data())};
  aqm_.discipline != nullptr ? aqm_.discipline->make(discipline_, aqm_, host)
                             : discipline_.emplace<QueueDiscipline>();
  multi_queue_ = aqm_.has_many_queues() ? static_cast<MultiQueue*>(discipline_.operator->()) : nullptr;
  acts_on_enqueue_ = aqm_.discipline != nullptr && aqm_.discipline->acts_on_enqueue;
  last_sojourn_ = {};
}

void Queue::rewind() noexcept {
  pacer_.rewind();
  if (egress) egress->slots.rewind();
}

// The packet log reports a pattern's rate for each frame, so every frame must go through inspect().
[[gnu::noinline]] void Queue::read_watch() noexcept {
  watch_ = discipline_->watch();
  if (context_.reporter.logs() && std::ranges::count(owner_.patterns, Effect::rate, &PatternRun::effect) != 0)
    watch_.time = {};
}

std::uint64_t Queue::wanted_pace() const noexcept {
  // Between frames, a token bucket keeps filling at the last frame's rate.
  return frame_rate_ != own_value && (head_ != nullptr || node || owner_.keys.burst != 0) ? frame_rate_
                                                                                          : link_pace();
}

// The pace of frames that have no rate of their own.
std::uint64_t Queue::link_pace() const noexcept {
  if (timed_rate_.is_set()) return timed_rate_.value;
  const BitRate rate = owner_.keys.rate;
  return pacer_.pace_of_trace().value_or(owner_.has_own_rate && rate.limited() ? rate.bits_per_second
                                                                               : unlimited_rate);
}

// While the rate is 0 and no key sets one, a queue that is sized in time uses its patterns' highest rate.
BitRate Queue::nominal_rate() const noexcept {
  if (pacer_.is_at_rate()) return {pacer_.pace()};
  BitRate rate = owner_.keys.nominal_rate();
  if (rate.limited()) return rate;
  for (const PatternRun* const pattern : owner_.patterns) {
    if (pattern->effect() == Effect::rate) rate = std::max(rate, {pattern->use().pattern->largest_value()});
  }
  return rate;
}

[[gnu::noinline]] bool Queue::set_pace(Time now) noexcept {
  const std::uint64_t pace = wanted_pace();
  if (pacer_.has(pace, owner_.keys.burst)) return false;
  // A frame whose last bit has just been sent is not held up. A switch to or from a trace restarts a frame
  // that is partly sent.
  const bool was_traced = pacer_.pace() == Pacer::traced;
  const bool sent = taken_ && due_ <= now && !was_traced;
  if (!sent && (pace == Pacer::traced || was_traced)) taken_ = false;
  const Time done = pacer_.retune(now, pace, owner_.keys.burst);
  limit_ = QueueLimit(owner_.keys, nominal_rate());
  if (head_ != nullptr && !sent && !node) due_ = taken_ ? done : pacer_.ready(head_->time, head_->charged());
  return true;
}

// Lets the time pass in which the link sends the frames that other shards have queued before the head.
[[gnu::noinline]] void Queue::leave_gaps() noexcept {
  while (const std::optional<QueueShare::Gap> gap = share->take_gap(backlog_.frames))
    pacer_.skip(gap->from, gap->work, share->rate());
}

// Recomputes `due_` after the head has changed or the queue has become empty.
void Queue::schedule_head(Time now) noexcept {
  taken_ = false;
  due_ = never;
  if (node) return tell_node(now);
  const bool had_rate = frame_rate_ != own_value;
  if (head_ != nullptr) frame_rate_ = placed_rate(*head_);
  if (had_rate || frame_rate_ != own_value) [[unlikely]] {
    set_pace(now);
  }
  if (claims_) [[unlikely]] {
    leave_gaps();
  }
  head_ != nullptr ? void(due_ = pacer_.ready(head_->time, head_->charged())) : note_empty(now);
}

void Queue::note_empty(Time now) noexcept {
  has_meta_ = false;
  if (!only_probed_) idle_since_ = now;
  if (now >= watch_.time) [[unlikely]] {
    discipline_->on_empty(now, last_sojourn_);
    read_watch();
  }
  last_sojourn_ = {};
}

void Queue::take() noexcept {
  Record& record = *head_;
  const Duration last_sojourn = std::exchange(last_sojourn_, due_ - record.time);
  if ((last_sojourn_ >= watch_.sojourn || due_ >= watch_.time) &&
      !inspect(record, due_, last_sojourn, backlog_.bytes)) [[unlikely]] {
    pacer_.not_before = due_;
    drop(take_head(), Drop::aqm, due_);
    return schedule_head(due_);
  }
  if (!has_meta_ || !record.is_probe()) note_sojourn(record, last_sojourn_, 1);
  taken_ = true;
  due_ = pacer_.send(record.time, due_, record.charged());
}

// Sends the head, and the frames behind it that need no inspection.
[[gnu::always_inline]] inline void Queue::send_on(Time now) noexcept {
  Record* first = head_;
  const std::uint64_t before = backlog_.frames;
  take_head().time = due_;
  if (recent_drops_ != 0) [[unlikely]] {
    first = compact_survivor(*first);
  } else if (backlog_.frames > 0 && pacer_.pace() != 0) {
    send_followers(now);
  }
  give_deadlines(context_, first, before - backlog_.frames, egress ? egress->line : context_.line, rank);
  schedule_head(due_);
}

[[gnu::noinline]] void Queue::send_followers(Time now) noexcept {
  if (pacer_.pace() == Pacer::traced) return send_followers(TraceSender{*pacer_.trace_stage}, Time{}, now);
  pacer_.rate.serialises() ? send_followers(RateSender<true>{pacer_.rate}, pacer_.not_before, now)
                           : send_followers(RateSender<false>{pacer_.rate}, pacer_.not_before, now);
}

// Sends the frames that finish by `now`. Stops at one that take() must handle: a frame that the AQM watches,
// that has another rate, that follows a gap, or that is a probe.
template <class Sender>
[[gnu::noinline]] void Queue::send_followers(Sender sender, Time not_before, Time now) noexcept {
  now = std::min(now, watch_.time - Duration(1));
  Record* record = head_;
  const std::uint64_t after_gap = claims_ ? share->frames_after_gap() : 0;
  for (std::size_t left = 0; left == 0 && backlog_.frames > after_gap;) {
    if ((has_meta_ || frame_rate_ != own_value) &&
        (placed_rate(*record) != frame_rate_ || record->is_probe()))
      break;
    const Time arrived = record->time;
    const Time arrival = std::max(arrived, not_before);
    const Time until =
        watch_.sojourn == Duration::max() ? now : std::min(now, arrived + watch_.sojourn - Duration(1));
    const std::uint32_t charged = record->charged();
    const std::size_t stride = record->stride();
    const std::size_t most = std::min(record->bundled() + 1, context_.transit.until_sample());
    auto send_state = sender.send_state(charged);
    Record* next = record;
    Time start{};
    for (left = most; left != 0; --left) {
      auto ahead = send_state;
      const Time its_start = ahead.ready(arrival);
      const Time leaves = ahead.send(arrival, its_start);
      if (leaves > until) break;
      send_state = ahead;
      start = its_start;
      std::exchange(next, next->at(stride))->time = leaves;
    }
    const std::size_t count = most - left;
    if (count == 0) break;
    sender.follow(send_state);
    Record& last = *record->at((count - 1) * stride);
    due_ = last.time;
    note_sojourn(last, last_sojourn_ = start - arrived, count);
    backlog_.remove(charged, count);
    record = last.next();
  }
  head_ = backlog_.frames == 0 ? nullptr : record;
}

[[gnu::flatten, gnu::noinline]] void Queue::serve_until(Time now) noexcept {
  while (due_ <= now) taken_ ? send_on(now) : take();
}

// Shows a dequeued frame to the AQM, and logs its rate. Returns false if the frame must be dropped.
[[gnu::noinline]] bool Queue::inspect(Record& record, Time now, Duration last_sojourn,
                                      std::uint64_t backlog_bytes) noexcept {
  Reporter& reporter = context_.reporter;
  const bool can_mark = aqm_.ecn.value_or((record.tag & tag::ecn) != 0) &&
                        is_ecn_capable(context_.frame_access.bytes_of(record));
  const Signal signal = discipline_->on_dequeue({now, now - record.time, last_sojourn, record.is_probe(),
                                                 backlog_bytes - record.charged() > full_size_, can_mark});
  read_watch();
  if (!obey(signal, record, now)) return false;
  if (!reporter.logs() || record.is_probe() || record.is_background()) return true;
  const Level level =
      placed_rate(record) != own_value ? Level{record.meta().rate, record.meta().rate_pattern} : timed_rate_;
  if (level.is_set())
    reporter.log({.value = level.value, .pattern = level.pattern, .type = EventType::rate},
                 context_.frame_info_of(record, now));
  return true;
}

// Marks a dequeued frame if the AQM asks for that. Returns false if the frame must be dropped.
bool Queue::obey(Signal signal, Record& record, Time now) noexcept {
  if (signal == Signal::mark && !record.is_probe() && is_ecn_capable(context_.frame_access.bytes_of(record)))
    context_.reporter.mark(Drop::aqm, context_.frame_info_of(record, now));
  return signal != Signal::drop;
}

[[gnu::noinline]] void Queue::drop(Record& record, Drop reason, Time now) noexcept {
  if (record.is_background()) {
    context_.reporter.count_background(record.rule(), {.dropped = 1});
  } else if (!record.is_probe()) {
    context_.reporter.drop(reason, context_.frame_info_of(record, now));
  }
  context_.free_record(record);
  recent_drops_ = static_cast<std::uint8_t>(std::min(recent_drops_ + 8, 64));
}

// An AQM can drop any number of frames between two that it sends, but a chunk is freed only as a whole. While
// more than one frame in eight is dropped, the survivors are therefore copied to chunks of their own.
[[gnu::noinline]] Record* Queue::compact_survivor(Record& record) noexcept {
  --recent_drops_;
  Record* const copy = survivors_.copy(record, false);
  if (copy == nullptr) return &record;
  context_.pool.leave(&record);
  return copy;
}

}  // namespace linksmith::pipeline
