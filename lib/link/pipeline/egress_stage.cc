#include "link/pipeline/egress_stage.h"

namespace linksmith::pipeline {

// Frames that keep their times, or that share a slot, stay a bundle.
[[gnu::always_inline]] inline void EgressStage::emit(RecordRun run) noexcept {
  if (run.count == 0) return;
  const std::uint32_t length = run.first->length();
  const bool is_free = slots.is_off_from(run.first->time) && run.first->time != context_.last_arrival &&
                       run.last().time != context_.last_arrival;
  if (is_free) return context_.line.add_bundle(run, rank_);
  while (run.count != 0) {
    RecordRun part = run;
    part.count = 0;
    const Time leaves = slots.place(run.first->time, length);
    do {
      prefetch(reinterpret_cast<std::byte*>(run.first) + run.ahead, 2 * cache_line);
      run.first->time = leaves;
      ++part.count;
      run.skip(1);
    } while (run.count != 0 && slots.join(run.first->time, length));
    if (leaves <= now_) {
      context_.line.add_bundle(part, context_.rank_of(leaves, rank_));
    } else {
      part.mark(0);
      waiting_amount_.add(length, part.count);
      waiting_.push_back(part);
    }
  }
}

void EgressStage::emit(Record& record, Time time) noexcept {
  record.time = time;
  emit({&record});
}

// Returns true if the record was consumed here: it is a probe, or it must wait for followers.
bool EgressStage::divert(Record& record) noexcept {
  // A probe bypasses the slots, since it would consume their random draws.
  if (record.meta().probe) {
    context_.line.add(record, record.time, context_.rank_of(record.time, rank_));
    return true;
  }
  const Rule* const rule = context_.rules_by_id[record.rule()];
  if (record.meta().followers == 0 || rule == nullptr || !holds_) return false;
  holds_->hold(record, record.time + rule->keys.reorder_timeout);
  return true;
}

// Sends a record on, and then each held packet whose last follower it was. A released packet itself counts as
// a follower of the packets that were held before it.
void EgressStage::follow(Record& record) noexcept {
  const Time time = record.time;
  RecordList freed;
  if ((record.timing & timing::exempt) == 0 && !(record.has_meta() && record.meta().copy))
    holds_->pass(record, false, freed);
  emit(record, time);
  while (!freed.empty()) {
    Record& next = freed.take_front();
    holds_->pass(next, true, freed);
    emit(next, time);
  }
}

[[gnu::always_inline]] inline void EgressStage::pass(RecordRun run) noexcept {
  for (; run.count != 0 && holding(); run.skip(1)) follow(*run.first);
  emit(run);
}

void EgressStage::pass(const ScatteredRun& run) noexcept {
  for (std::size_t i = 0; i < run.count; ++i) pass(RecordRun{&run[i]});
}

void EgressStage::send_waiting(Time now, std::uint32_t rank) noexcept {
  while (!waiting_.empty() && waiting_.front().time <= now) {
    const RecordRun run = waiting_.take_bundle();
    waiting_amount_.remove(run.first->length(), run.count);
    context_.line.add_bundle(run, context_.rank_of(run.first->time, rank));
  }
}

void EgressStage::step_until(Time now, std::uint32_t rank) noexcept {
  now_ = now;
  rank_ = rank;
  send_waiting(now, rank);
  for (bool again = true; again;) {
    // At equal times, a timeout comes before a follower.
    const Time timeout = next_timeout();
    again = false;
    line.release(std::min(now, timeout - Duration(1)), unbounded, [&](const auto& run) {
      // Only a slow-path packet can wait for followers, and such a packet is never bundled.
      again = run[0].has_meta() && run.count == 1 && divert(run[0]);
      if (!again) pass(run);
      return !again;
    });
    if (again || timeout > now) continue;
    again = true;
    if (Record* const expired = holds_->take_expired(timeout)) emit(*expired, timeout);
  }
}

Time EgressStage::flush(bool all, std::uint32_t rank) noexcept {
  // step_until() would advance the clocks of the delay line and the HoldStage into the future.
  const Time latest = line.latest();
  now_ = never;
  rank_ = rank;
  send_waiting(never, rank);
  for (RecordList records = line.take_all(); !records.empty();) {
    Record& record = records.take_front();
    if (!record.has_meta() || !divert(record)) pass(RecordRun{&record});
  }
  if (all) step_until(never - Duration(1), rank);
  return std::max(slots.latest(), latest);
}

void EgressStage::regroup(Time now, std::uint32_t rank) noexcept {
  now_ = now;
  rank_ = rank;
  for (RecordList alone = holds_ ? holds_->regroup() : RecordList(); !alone.empty();)
    emit(alone.take_front(), now);
}

}  // namespace linksmith::pipeline
