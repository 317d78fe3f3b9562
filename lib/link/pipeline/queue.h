// A queue with its discipline, and the server that empties it at a rate or by a trace. A direction has one,
// and one more for each rule that has its own. Queues that share a rate are served by their ClassNodes
// instead.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "link/pipeline/class_node.h"
#include "link/pipeline/egress_stage.h"
#include "link/pipeline/queue_discipline.h"
#include "link/pipeline/queue_share.h"
#include "link/pipeline/record_log.h"
#include "link/pipeline/timer_queue.h"

namespace linksmith::pipeline {

// Consecutive frames of a burst that go to one queue, and that are treated alike except for their jitter.
struct Run {
  std::span<Arrival> frames;
  Time time;
  Rule* rule;                   // the first frame's rule
  std::uint32_t tag;            // ORed into each frame's tag
  std::uint32_t longest;        // an upper bound on the frames' lengths
  std::uint64_t position;       // the first frame's, in the direction; 0 if the frames take none
  std::uint64_t rule_position;  // the first frame's position in its rule
  bool is_uniform = false;      // the frames can share a bundle
  Packet* packet = nullptr;     // set if the run is a single slow-path packet

  const PacketMeta& meta() const noexcept { return packet != nullptr ? packet->meta : rule->meta; }
  const Levels& levels() const noexcept { return packet != nullptr ? packet->levels : rule->levels; }
  // Whether the queue must check each frame individually.
  bool is_per_frame() const noexcept { return packet != nullptr || rule->run_class == Rule::per_frame; }
  FrameInfo frame_info() const noexcept {
    return {time, frames[0].rule(), position, frames[0].bytes(), frames[0].length};
  }
  void skip(std::size_t count) noexcept {
    frames = frames.subspan(count);
    position += position != 0 ? count : 0;
    rule_position += count;
  }
};

// The times passed to a queue must never decrease.
class Queue : public TimerEntry, Immovable {
 public:
  // `owner` is the rule whose keys configure the queue. The queue must be empty when it is destroyed.
  Queue(Context& context, const Rule& owner, std::uint32_t colour) noexcept
      : context_(context), log_(context.pool, colour), owner_(owner), survivors_(context.pool, 0) {}

  const Rule& owner() const noexcept { return owner_; }
  bool belongs_to(const Context& context) const noexcept { return &context == &context_; }
  const FrameCost& frame_cost() const noexcept { return frame_cost_; }
  bool acts_on_enqueue() const noexcept { return acts_on_enqueue_; }

  // Applies the owner's keys and a time-driven rate. The initial trace starts at `trace_origin`; a trace that
  // is set later starts at `now`.
  void tune(Time now, Level timed_rate, Time trace_origin) noexcept;
  bool has_timed_rate(const Level& rate) const noexcept {
    return rate.value == timed_rate_.value && rate.pattern == timed_rate_.pattern;
  }
  // Makes the trace wait for its clock to start again, and restarts the slots.
  void rewind() noexcept;

  // Enqueues or drops each frame. The queue must already have been advanced to the run's time.
  void admit(const Run& run) noexcept;
  // has_room() and store() are the only steps of admit() that an internal probe takes. has_room() tests the
  // run's first frame.
  bool has_room(const Run& run) noexcept;
  // Enqueues up to `count` frames, and returns how many there was memory for.
  std::size_t store(const Run& run, std::size_t count) noexcept;

  void advance(Time now) noexcept {
    if (due_ <= now) serve_until(now);
    if (egress) egress->advance(now, rank);
  }
  // A lower bound on the next time at which advance() has work to do.
  Time next_step() const noexcept { return egress ? std::min(due_, egress->next_step()) : due_; }
  // No queued frame leaves the link before this time.
  Time next_departure() const noexcept {
    if (egress || has_meta_ || due_ == never) return next_step();
    return due_ + least_delay;
  }
  // Whether a change of rate or delay makes no difference until the next frame. A shard cannot know.
  bool is_idle_at(Time now) const noexcept {
    return node ? node->is_idle_at(now) : !share && backlog_.frames == 0 && pacer_.is_idle_at(now);
  }

  std::uint64_t backlog() const noexcept { return backlog_.frames; }
  Amount queued() const noexcept {
    Amount amount = backlog_;
    if (taken_) amount.remove(head_->charged());
    if (egress) amount += egress->waiting();
    return amount;
  }

  // Filters the backlog when the rules change. `sift` returns the record to keep in place of each queued one,
  // or null to remove it.
  template <class Sift>
  void sift(Time now, Sift sift) noexcept {
    gather();
    Record* record = head_;
    RecordList kept;
    bool keeps_head = false;
    std::optional<QueueShare::Sifting> gaps;
    if (share) gaps.emplace(*share, backlog_.frames);
    for (std::uint64_t left = std::exchange(backlog_, {}).frames; left != 0; --left) {
      const bool is_head = record == head_;
      const std::uint32_t unsent = is_head && taken_ ? 0 : record->charged();
      Record* const stays = sift(*std::exchange(record, record->next()));
      if (gaps) gaps->next(stays != nullptr, unsent);
      if (stays != nullptr) {
        keeps_head = keeps_head || is_head;
        stays->set_charge(stays->charged());
        kept.push_back(*stays);
        backlog_.add(stays->charged());
        has_meta_ = has_meta_ || stays->has_meta();
      }
    }
    if (head_ == nullptr) return;
    head_ = kept.empty() ? nullptr : &kept.front();
    last_ = kept.empty() ? nullptr : &kept.back();
    if (keeps_head && !node) return;
    if (!node) pacer_.not_before = now;
    schedule_head(now);
  }
  RecordLog& log() noexcept { return log_; }
  // Takes a record from another queue.
  void adopt(Record& record, Time now) noexcept;

  // queue_in_tree.cc: these are for a queue that has a ClassNode, or is about to.
  void enter_tree(RuleMemory::Owned<ClassNode> its_node, Time now) noexcept;
  void leave_tree(Time now) noexcept;
  void reserve_for_discipline(std::size_t bytes);
  Pacer& pacer() noexcept { return pacer_; }
  // The next frame; null with a MultiQueue.
  const Record* head() const noexcept { return head_; }
  // Returns null if the queue is empty, or if the AQM has dropped the rest of it.
  [[gnu::always_inline]] Record* dequeue(Time now) noexcept {
    if (head_ == nullptr || has_meta_ || now - head_->time >= watch_.sojourn || now >= watch_.time ||
        head_->is_background())
      return dequeue_inspected(now);
    Record& record = take_head();
    note_sojourn(record, last_sojourn_ = now - record.time, 1);
    head_ == nullptr ? note_empty(now) : prefetch(head_->at(2 * cache_line), 2 * cache_line);
    return &record;
  }
  // Undoes dequeue().
  void put_back(Record& record, Time now) noexcept;
  // Sets the rate that a pattern has given this frame, if it has; `record` may be null.
  void pace_by(Record* record, Time now) noexcept;
  // Passes a frame that has left all rates at `done` to the delay line.
  void send_on(Record& record, Time done) noexcept;
  // `position` counts the frames of the rule's load.
  void admit_background(const Rule& rule, std::uint32_t length, std::uint64_t position, Time now) noexcept;

  template <bool Receives>
  [[gnu::always_inline]] void prefetch_state() const noexcept {
    Receives ? prefetch_between(&egress, &pacer_.rate + 1) : prefetch_between(&egress, &due_ + 1);
  }
  [[gnu::always_inline]] void prefetch_head() const noexcept {
    prefetch(head_);
    owner_.prefetch_state();
  }
  [[gnu::always_inline]] void prefetch_tail() const noexcept {
    if (head_ != nullptr) prefetch(head_);  // null would cost a walk of the page tables
    prefetch(log_.tail.end, 3 * cache_line);
    if (node) node->prefetch_state();
  }

  std::unique_ptr<EgressStage> egress;  // null unless frames may wait for followers or slots
  std::unique_ptr<QueueShare> share;    // null unless the direction is spread
  RuleMemory::Owned<ClassNode> node;    // null while the queue has its own server
  Duration least_delay{};               // of frames without a PacketMeta
  std::uint16_t rank = 0;               // breaks ties between deadlines; the owner's id, so it never changes
  std::uint16_t number = 0;             // the index among the direction's queues
  bool is_touched = false;              // the queue is in Pipeline::touched_

 private:
  struct alignas(cache_line) CacheLine {
    std::array<std::byte, cache_line> bytes;
  };

  Record& take_head() noexcept {
    Record& record = *head_;
    backlog_.remove(record.charged());
    head_ = backlog_.frames == 0 ? nullptr : record.next();
    return record;
  }
  [[gnu::always_inline]] void join(Record& first, Record& last, Amount amount, Time now) noexcept {
    Record* const before = std::exchange(last_, &last);
    backlog_ += amount;
    if (share) [[unlikely]] {
      share->note_joined(amount);
    }
    if (head_ != nullptr) return before->link_to(first);
    head_ = &first;
    schedule_head(now);
  }
  // `record` is the last of `count` frames, and none of them waited longer.
  [[gnu::always_inline]] void note_sojourn(Record& record, Duration sojourn, std::size_t count) noexcept {
    context_.transit.add(sojourn, count, [&] {
      const bool has_own = record.has_meta() && record.meta().delay != own_value;
      return context_.defers_delay ? Duration()
             : has_own             ? Duration(record.meta().delay)
                                   : context_.rule_of(record.rule()).delay;
    });
  }

  // queue_admission.cc
  QueueLimit limit_by(const Level& level) const noexcept;
  std::size_t guaranteed_room(const Run& run) const noexcept;
  std::size_t claim_room(const Run& run, std::size_t count) noexcept;
  void admit_in_parts(Run run) noexcept;
  EnqueueResult ask_aqm(std::span<const Arrival> frames, Time now, DrawStream draws,
                        std::uint64_t position) noexcept;
  bool make_room(const QueueLimit& limit, std::uint32_t length, Time now, bool is_probe) noexcept;
  bool check_frame(Run& run, Signal signal) noexcept;
  void note_overflow() noexcept;
  // Returns false if nothing is waiting except internal probes.
  bool drop_oldest(Time now) noexcept;

  // queue_server.cc
  std::uint64_t link_pace() const noexcept;
  std::uint64_t wanted_pace() const noexcept;
  BitRate nominal_rate() const noexcept;
  void use_discipline(const effects::Aqm& aqm) noexcept;
  // Returns whether the pace has changed.
  bool set_pace(Time now) noexcept;
  void schedule_head(Time now) noexcept;
  void leave_gaps() noexcept;
  void serve_until(Time now) noexcept;
  void note_empty(Time now) noexcept;
  void take() noexcept;
  void send_on(Time now) noexcept;
  void send_followers(Time now) noexcept;
  template <class Sender>
  void send_followers(Sender sender, Time not_before, Time now) noexcept;
  bool inspect(Record& record, Time now, Duration last_sojourn, std::uint64_t backlog_bytes) noexcept;
  bool obey(Signal signal, Record& record, Time now) noexcept;
  void drop(Record& record, Drop reason, Time now) noexcept;
  Record* compact_survivor(Record& record) noexcept;
  void read_watch() noexcept;

  // queue_in_tree.cc
  void gather() noexcept;
  void tell_node(Time now) noexcept;
  Record* dequeue_inspected(Time now) noexcept;

  // The members used for every frame come first, to share cache lines.
  bool taken_ = false;
  bool has_meta_ = false;  // a frame has had a PacketMeta since the queue was last empty
  bool acts_on_enqueue_ = false;
  bool claims_ = false;       // room and time come from `share`
  bool only_probed_ = false;  // only a probe was queued, so RED treats the link as still idle
  // How many of the next frames to copy to `survivors_`, away from the dropped records around them.
  std::uint8_t recent_drops_ = 0;
  Context& context_;
  // The backlog is every frame that has not left the rate stage. `due_` is when its head is dequeued or, if
  // `taken_` says that it already has been, when the head finishes sending.
  Record* head_ = nullptr;
  Record* last_ = nullptr;
  Amount backlog_;
  Time due_ = never;
  Time idle_since_{};
  Duration last_sojourn_{};
  QueueDiscipline::Watch watch_;
  std::uint64_t frame_rate_ = own_value;  // a pattern's rate for the head, or for the last frame
  FrameCost frame_cost_;
  QueueLimit limit_{{}};
  RecordLog log_;
  MultiQueue* multi_queue_ = nullptr;  // the discipline, if it holds the frames in place of `head_`
  Pacer pacer_;

  const Rule& owner_;
  std::uint32_t full_size_ = 0;  // the charge of the longest frame
  Level timed_rate_;
  std::vector<CacheLine> discipline_memory_;
  effects::Aqm aqm_;
  DisciplineSlot discipline_;
  RecordLog survivors_;
};

}  // namespace linksmith::pipeline
