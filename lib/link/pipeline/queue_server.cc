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
struct RatePacer {
  RateLimiter& rate;

  auto send_state(std::uint32_t charged) noexcept {
    rate.set_length(charged);
    return rate.send_state<Serialises>();
  }
  void follow(const RateLimiter::SendState<Serialises>& ahead) noexcept { rate.follow(ahead); }
};

struct TracePacer {
  TraceStage& trace;

  TraceStage::SendState send_state(std::uint32_t charged) noexcept { return trace.send_state(charged); }
  void follow(const TraceStage::SendState& ahead) noexcept { trace.follow(ahead); }
};

}  // namespace

void Queue::tune(Time now, Level timed_rate, Time trace_origin) noexcept {
  const Conditions& keys = owner_.keys;
  if (std::exchange(tuned_, true) && keys.trace.get() != trace_) {
    trace_origin_ = now;
    trace_stage_.reset();
  }
  trace_ = keys.trace.get();
  if (trace_origin_ == never) trace_origin_ = trace_origin;
  if (keys.aqm != aqm_) {
    aqm_ = keys.aqm;
    aqm_.discipline != nullptr ? aqm_.discipline->make(discipline_, aqm_)
                               : discipline_.emplace<QueueDiscipline>();
    acts_on_enqueue_ = aqm_.draws();
    last_sojourn_ = {};
  }
  read_watch();
  frame_cost_ = keys.frame_cost();
  timed_rate_ = timed_rate;
  if (share) {
    share->tune(now, link_pace(), keys.burst,
                std::ranges::count(owner_.per_packet, Effect::rate, &PatternRun::effect) != 0);
    claims_ = share->is_active();
  }
  set_pace(now);
  limit_ = QueueLimit(keys.queue_at(nominal_rate()));
}

void Queue::rewind() noexcept {
  trace_origin_ = never;
  trace_stage_.reset();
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
  return frame_rate_ != own_value && (head_ != nullptr || owner_.keys.burst != 0) ? frame_rate_ : link_pace();
}

// The pace of frames that have no rate of their own.
std::uint64_t Queue::link_pace() const noexcept {
  if (timed_rate_.is_set()) return timed_rate_.value;
  // Exempt frames do not start the trace's clock, so they pass at once until another frame has started it.
  if (trace_ != nullptr) return trace_origin_ == never ? unlimited_rate : traced;
  return owner_.keys.rate.limited() ? owner_.keys.rate.bits_per_second : unlimited_rate;
}

// While the rate is 0 and no key sets one, a queue that is sized in time uses its patterns' highest rate.
BitRate Queue::nominal_rate() const noexcept {
  if (pace_ != 0 && pace_ < unlimited_rate) return {pace_};
  BitRate rate = owner_.keys.nominal_rate();
  if (rate.limited()) return rate;
  for (const PatternRun* const pattern : owner_.patterns) {
    if (pattern->effect() == Effect::rate) rate = std::max(rate, {pattern->use().pattern->largest_value()});
  }
  return rate;
}

[[gnu::always_inline]] inline Time Queue::ready_time() noexcept {
  if (pace_ == 0 || pace_ == traced) [[unlikely]] {
    return pace_ == 0 ? never : trace_stage_->ready(head_->time);
  }
  rate_.set_length(head_->charged());
  return rate_.ready(std::max(head_->time, not_before_));
}

[[gnu::noinline]] void Queue::set_pace(Time now) noexcept {
  const std::uint64_t pace = wanted_pace();
  const std::uint64_t burst = owner_.keys.burst;
  if (pace == pace_ && burst == burst_ && (pace != traced || trace_stage_)) return;
  // A frame whose last bit has just been sent is not held up. A switch to or from a trace restarts a frame
  // that is partly sent.
  const bool sent = taken_ && due_ <= now && pace_ != traced;
  if (!sent && (pace == traced || pace_ == traced)) taken_ = false;
  if (pace_ != 0) owed_ = rate_.owed(now);
  pace_ = pace;
  burst_ = burst;
  not_before_ = now;
  limit_ = QueueLimit(owner_.keys.queue_at(nominal_rate()));
  if (pace == traced) trace_stage_.emplace(*trace_, trace_origin_, now);
  const Time done = pace == 0 ? never : rate_.retune(now, owed_, {pace < unlimited_rate ? pace : 0}, burst);
  if (head_ != nullptr && !sent) due_ = taken_ ? done : ready_time();
}

// Lets the time pass in which the link sends the frames that other shards have queued before the head.
[[gnu::noinline]] void Queue::leave_gaps() noexcept {
  while (const std::optional<QueueShare::Gap> gap = share->take_gap(backlog_.frames)) {
    if (share->rate() == 0) owed_ += gap->work;
    if (share->rate() != 0) rate_.skip(gap->from, gap->work, share->rate());
  }
}

// Recomputes `due_` after the head has changed or the queue has become empty.
void Queue::schedule_head(Time now) noexcept {
  taken_ = false;
  due_ = never;
  const bool had_rate = frame_rate_ != own_value;
  if (head_ != nullptr) frame_rate_ = placed_rate(*head_);
  if (had_rate || frame_rate_ != own_value) [[unlikely]] {
    set_pace(now);
  }
  if (claims_) [[unlikely]] {
    leave_gaps();
  }
  if (head_ != nullptr) {
    due_ = ready_time();
    return;
  }
  has_meta_ = false;
  if (!only_probed_) idle_since_ = now;
  if (now >= watch_.time) [[unlikely]] {
    discipline_->on_empty(now, last_sojourn_);
    read_watch();
  }
  last_sojourn_ = {};
}

// `record` is the last of `count` frames, and none of them waited longer.
[[gnu::always_inline]] inline void Queue::note_sojourn(Record& record, Duration sojourn,
                                                       std::size_t count) noexcept {
  context_.transit.add(sojourn, count, [&] {
    const bool has_own = record.has_meta() && record.meta().delay != own_value;
    return context_.defers_delay ? Duration()
           : has_own             ? Duration(record.meta().delay)
                                 : context_.rule_of(record.rule()).delay;
  });
}

void Queue::take() noexcept {
  Record& record = *head_;
  const Duration last_sojourn = std::exchange(last_sojourn_, due_ - record.time);
  if ((last_sojourn_ >= watch_.sojourn || due_ >= watch_.time) &&
      !inspect(record, due_, last_sojourn, backlog_.bytes)) [[unlikely]] {
    backlog_.remove(record.charged());
    head_ = backlog_.frames == 0 ? nullptr : record.next();
    not_before_ = due_;
    drop(record, Drop::aqm, due_);
    return schedule_head(due_);
  }
  if (!has_meta_ || !record.is_probe()) note_sojourn(record, last_sojourn_, 1);
  taken_ = true;
  due_ = pace_ == traced ? trace_stage_->send(record.charged())
                         : rate_.send(std::max(record.time, not_before_), due_);
}

// Sends the head, and the frames behind it that need no inspection.
[[gnu::always_inline]] inline void Queue::send_on(Time now) noexcept {
  Record* first = head_;
  const std::uint64_t before = backlog_.frames;
  first->time = due_;
  backlog_.remove(first->charged());
  head_ = backlog_.frames == 0 ? nullptr : first->next();
  if (recent_drops_ != 0) [[unlikely]] {
    first = compact_survivor(*first);
  } else if (backlog_.frames > 0 && pace_ != 0) {
    send_followers(now);
  }
  give_deadlines(context_, first, before - backlog_.frames, egress ? egress->line : context_.line, rank);
  schedule_head(due_);
}

[[gnu::noinline]] void Queue::send_followers(Time now) noexcept {
  if (pace_ == traced) return send_followers(TracePacer{*trace_stage_}, Time{}, now);
  rate_.serialises() ? send_followers(RatePacer<true>{rate_}, not_before_, now)
                     : send_followers(RatePacer<false>{rate_}, not_before_, now);
}

// Sends the frames that finish by `now`. Stops at one that take() must handle: a frame that the AQM watches,
// that has another rate, that follows a gap, or that is a probe.
template <class Pacer>
[[gnu::noinline]] void Queue::send_followers(Pacer pacer, Time not_before, Time now) noexcept {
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
    auto send_state = pacer.send_state(charged);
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
    pacer.follow(send_state);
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
  const std::uint32_t full_size =
      frame_cost_.charge(owner_.keys.mtu.value_or(ethernet_mtu) + std::uint32_t{ethernet_header_size});
  const bool can_mark =
      (record.tag & tag::ecn) != 0 && is_ecn_capable(context_.frame_access.bytes_of(record));
  const bool signals = discipline_->on_dequeue({now, now - record.time, last_sojourn, record.is_probe(),
                                                backlog_bytes - record.charged() > full_size, can_mark});
  read_watch();
  if (signals && !can_mark) return false;
  if (signals) reporter.mark(Drop::aqm, context_.frame_info_of(record, now));
  if (!reporter.logs() || record.is_probe()) return true;
  const Level level =
      placed_rate(record) != own_value ? Level{record.meta().rate, record.meta().rate_pattern} : timed_rate_;
  if (level.is_set())
    reporter.log({.value = level.value, .pattern = level.pattern, .type = EventType::rate},
                 context_.frame_info_of(record, now));
  return true;
}

[[gnu::noinline]] void Queue::drop(Record& record, Drop reason, Time now) noexcept {
  context_.reporter.drop(reason, context_.frame_info_of(record, now));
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
