// The part of a Queue that a ClassNode serves, in place of the queue's own server.
#include "link/pipeline/deadlines.h"
#include "link/pipeline/queue.h"

namespace linksmith::pipeline {

void Queue::enter_tree(RuleMemory::Owned<ClassNode> its_node, Time now) noexcept {
  node = std::move(its_node);
  if (taken_) {
    Record& record = take_head();
    node->hold({&record, this, due_, record.length()});
  }
  schedule_head(now);
}

void Queue::leave_tree(Time now) noexcept {
  if (multi_queue_ != nullptr) use_discipline({});
  sift(now, [&](Record& record) -> Record* {
    if (!record.is_background()) return &record;
    drop(record, Drop::queue, now);
    return nullptr;
  });
  node.reset();
  pacer_.not_before = now;
  schedule_head(now);
}

void Queue::reserve_for_discipline(std::size_t bytes) {
  const std::size_t lines = (bytes + cache_line - 1) / cache_line;
  if (lines <= discipline_memory_.size()) return;
  if (multi_queue_ != nullptr) use_discipline({});
  discipline_memory_ = std::vector<CacheLine>(lines);
}

// Brings the frames of a MultiQueue back to the queue's own list, until the next schedule_head().
void Queue::gather() noexcept {
  const RecordList all = multi_queue_ != nullptr ? multi_queue_->take_all() : RecordList();
  if (all.empty()) return;
  head_ != nullptr ? all.back().link_to(*head_) : void(last_ = &all.back());
  head_ = &all.front();
}

void Queue::put_back(Record& record, Time now) noexcept {
  gather();
  head_ != nullptr ? record.link_to(*head_) : void(last_ = &record);
  record.set_charge(record.charged());  // which ends its bundle
  head_ = &record;
  backlog_.add(record.charged());
  schedule_head(now);
  if (node) node->wake(now);
}

// Stands in for schedule_head().
void Queue::tell_node(Time now) noexcept {
  if (head_ == nullptr) return;
  if (multi_queue_ != nullptr) multi_queue_->push({std::exchange(head_, nullptr), last_}, now);
  node->note_backlog(now);
}

[[gnu::noinline]] Record* Queue::dequeue_inspected(Time now) noexcept {
  while (backlog_.frames != 0) {
    const Amount before = backlog_;
    const auto [record, signal] =
        multi_queue_ != nullptr ? multi_queue_->pop(now, before, full_size_) : MultiQueue::Next{&take_head()};
    if (multi_queue_ != nullptr) backlog_.remove(record->charged());
    const Duration last_sojourn = std::exchange(last_sojourn_, now - record->time);
    const bool is_watched = last_sojourn_ >= watch_.sojourn || now >= watch_.time;
    const bool survives = (signal == Signal::none || obey(signal, *record, now)) &&
                          (!is_watched || inspect(*record, now, last_sojourn, before.bytes));
    if (survives && !record->is_probe() && !record->is_background()) note_sojourn(*record, last_sojourn_, 1);
    if (!survives) drop(*record, Drop::aqm, now);
    // As in take(), but a class that lags keeps what it may make up for.
    if (!survives && !pacer_.is_idle_at(now - Duration(1))) pacer_.not_before = now;
    if (backlog_.frames == 0) note_empty(now);
    if (survives) return record;
  }
  return nullptr;
}

void Queue::pace_by(Record* record, Time now) noexcept {
  frame_rate_ = record != nullptr && record->has_meta() ? record->meta().rate : own_value;
  set_pace(now);
}

void Queue::send_on(Record& record, Time done) noexcept {
  if (record.is_background()) [[unlikely]] {
    context_.reporter.count_background(record.rule(), {.sent = 1, .sent_bytes = record.wire_length()});
    return context_.pool.leave(&record);
  }
  record.time = done;
  // A MultiQueue sends in another order than that of its log, which no prefetcher could follow.
  if (multi_queue_ != nullptr) recent_drops_ = 1;
  give_deadlines(context_, recent_drops_ != 0 ? compact_survivor(record) : &record, 1,
                 egress ? egress->line : context_.line, rank);
  if (egress) context_.egress_timers->by(next_step(), *this);
  if (context_.is_on_trunk) context_.wake();
}

void Queue::admit_background(const Rule& rule, std::uint32_t length, std::uint64_t position,
                             Time now) noexcept {
  const Arrival frame{.frame{}, .data{}, .size{}, .length = length, .tag{}, .timing{}};
  const bool is_refused =
      acts_on_enqueue_ && ask_aqm({&frame, 1}, now, rule.background_draws, position).signal > Signal::mark;
  const bool fits = !is_refused && make_room(limit_, length, now, false) &&
                    (log_.tail.room >= sizeof(Record) || log_.grow(sizeof(Record)));
  context_.reporter.count_background(rule.id, {.offered = 1, .dropped = fits ? 0U : 1U});
  if (!fits) return;
  Record& record = *log_.tail.append(sizeof(Record));
  record = {now, frame_cost_.charge(length), std::uint32_t{rule.id} << tag::rule_shift,
            static_cast<std::int32_t>(length << timing::jitter_shift) | timing::background};
  only_probed_ = false;
  join(record, record, {1, record.charged()}, now);
  node->poke(now);
}

}  // namespace linksmith::pipeline
