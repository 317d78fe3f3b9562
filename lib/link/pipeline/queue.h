// A queue with its discipline, and the server that empties it at a rate or by a trace. A direction has one,
// and one more for each rule that has its own rate.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "link/pipeline/agenda.h"
#include "link/pipeline/egress_stage.h"
#include "link/pipeline/queue_discipline.h"
#include "link/pipeline/rate_limiter.h"
#include "link/pipeline/record_log.h"
#include "link/trace_stage.h"

namespace linksmith::pipeline {

// Frames of a burst that go to one queue, and that nothing but their rules' draws sets apart from each other.
struct Run {
  std::span<Arrival> frames;
  Time time;
  Rule* rule;                   // of the first
  std::uint32_t tag;            // added to each frame's
  std::uint32_t longest;        // at most
  std::uint64_t position;       // of the first, in the direction; 0 for frames that take none
  std::uint64_t rule_position;  // and in its rule
  bool is_uniform = false;      // they can share a bundle
  Packet* packet = nullptr;     // if it is one packet that is set apart

  const PacketMeta& meta() const noexcept { return packet != nullptr ? packet->meta : rule->meta; }
  Subject subject() const noexcept {
    return {time, frames[0].rule(), position, frames[0].bytes(), frames[0].length};
  }
  void skip(std::size_t count) noexcept {
    frames = frames.subspan(count);
    position += position != 0 ? count : 0;
    rule_position += count;
  }
};

// Times that are given to it never fall.
class Queue : public Appointment, Immovable {
 public:
  // `owner` is the rule whose keys it follows. Every frame must be gone before the queue is.
  Queue(Context& context, const Rule& owner, std::uint32_t colour) noexcept
      : context_(context), log_(context.pool, colour), owner_(owner), survivors_(context.pool, 0) {}

  const Rule& owner() const noexcept { return owner_; }
  const Tariff& tariff() const noexcept { return tariff_; }
  bool judges_arrivals() const noexcept { return judges_arrivals_; }

  // Takes up the owner's keys and a time-driven rate. A trace waits for `trace_origin`, unless it is a new
  // one.
  void tune(Time now, Level timed_rate, Time trace_origin) noexcept;
  bool is_steered_to(const Level& rate) const noexcept {
    return rate.value == timed_rate_.value && rate.pattern == timed_rate_.pattern;
  }
  // The trace waits for its clock again, and the slots start again.
  void rewind() noexcept;

  // Queues or drops each frame. It has advanced to their time.
  void admit(const Run& run) noexcept;
  // The two parts of that which the emulator's own probe meets. This is for the run's first frame.
  bool has_room(const Run& run) noexcept;
  // Returns how many frames there was memory for.
  std::size_t store(const Run& run, std::size_t count) noexcept;

  void advance(Time now) noexcept {
    if (due_ <= now) serve_until(now);
    if (egress) egress->advance(now, rank);
  }
  // No later than the next time at which advancing does something.
  Time next_step() const noexcept { return egress ? std::min(due_, egress->next_step()) : due_; }
  // No frame that it holds leaves the link before this.
  Time next_departure() const noexcept {
    if (egress || has_meta_ || due_ == never) return next_step();
    return due_ + least_delay;
  }
  // Whether a change of rate or delay makes no difference until the next frame.
  bool rests(Time now) const noexcept {
    return backlog_.frames == 0 && (pace_ == 0 ? owed_ == 0 : rate_.rests(now));
  }

  std::uint64_t backlog() const noexcept { return backlog_.frames; }
  Amount queued() const noexcept {
    Amount amount = backlog_;
    if (taken_) amount.remove(head_->charged());
    if (egress) amount += egress->waiting();
    return amount;
  }

  // For a change of the rules. `sift` gives the record that is to stand in place of each that waits, or null.
  template <class Sift>
  void sift(Time now, Sift sift) noexcept {
    Record* record = head_;
    RecordList kept;
    bool keeps_head = false;
    for (std::uint64_t left = std::exchange(backlog_, {}).frames; left != 0; --left) {
      const bool is_head = record == head_;
      if (Record* const stays = sift(*std::exchange(record, record->next()))) {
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
    if (keeps_head) return;
    not_before_ = now;
    line_up(now);
  }
  RecordLog& log() noexcept { return log_; }
  // Takes a record from another queue.
  void adopt(Record& record, Time now) noexcept;

  template <bool Receives>
  [[gnu::always_inline]] void prefetch_state() const noexcept {
    Receives ? prefetch_between(&egress, &log_ + 1) : prefetch_between(&egress, &due_ + 1);
  }
  [[gnu::always_inline]] void prefetch_head() const noexcept {
    prefetch(head_);
    owner_.prefetch_state();
  }
  [[gnu::always_inline]] void prefetch_tail() const noexcept {
    if (head_ != nullptr) prefetch(head_);  // null would cost a walk of the page tables
    prefetch(log_.tail.end, 3 * cache_line);
  }

  std::unique_ptr<EgressStage> egress;  // null unless frames may wait for followers or slots
  Duration least_delay{};               // of frames without a PacketMeta
  std::uint16_t rank = 0;    // among frames with one deadline; its owner's id, so that it never changes
  std::uint16_t number = 0;  // its place among the direction's
  bool is_touched = false;   // for the pipeline

 private:
  // As a rate: the trace is followed.
  static constexpr std::uint64_t traced = own_value;

  // queue_admission.cc
  QueueLimit limit_by(const Level& level) const noexcept;
  std::size_t sure_room(const Run& run) const noexcept;
  void admit_in_parts(Run run) noexcept;
  Judgement judge(const Run& run, std::size_t count) noexcept;
  bool vet(Run& run, Signal signal) noexcept;
  // False if none waits but the emulator's own probes.
  bool drop_oldest(Time now) noexcept;
  void join(Record& first, Record& last, Amount amount, Time now) noexcept;

  // queue_server.cc
  std::uint64_t wanted_pace() const noexcept;
  BitRate nominal_rate() const noexcept;
  void set_pace(Time now) noexcept;
  void line_up(Time now) noexcept;
  Time ready_time() noexcept;
  void serve_until(Time now) noexcept;
  void note_sojourn(Record& record, Duration sojourn, std::size_t count) noexcept;
  void take() noexcept;
  void send_on(Time now) noexcept;
  void send_followers(Time now) noexcept;
  template <class Pacer>
  void send_followers(Pacer pacer, Time not_before, Time now) noexcept;
  bool inspect(Record& record, Time now, Duration last_sojourn, std::uint64_t backlog_bytes) noexcept;
  void drop(Record& record, Drop reason, Time now) noexcept;
  Record* set_apart(Record& record) noexcept;
  void read_watch() noexcept;

  // What each frame needs comes first.
  bool taken_ = false;
  bool has_meta_ = false;  // some frame since it was last empty
  bool judges_arrivals_ = false;
  bool only_probed_ = false;  // so RED takes it to have stayed idle
  // Of the frames to come, how many are still set apart from those that were dropped among them.
  std::uint8_t recent_drops_ = 0;
  Context& context_;
  // The backlog is all that has not left the rate stage. Its head is taken from the queue at `due_`, or if it
  // has been, leaves then.
  Record* head_ = nullptr;
  Record* last_ = nullptr;
  Amount backlog_;
  Time due_ = never;
  Time not_before_{};
  Time idle_since_{};
  Duration last_sojourn_{};
  QueueDiscipline::Watch watch_;
  std::uint64_t pace_ = unlimited_rate;
  std::uint64_t frame_rate_ = own_value;  // what a pattern gave the head, or the last one
  Tariff tariff_;
  QueueLimit limit_{{}};
  RateLimiter rate_{{}, 0};
  RecordLog log_;

  const Rule& owner_;
  Wide owed_ = 0;  // by the rate, while the pace is 0
  std::uint64_t burst_ = 0;
  Level timed_rate_;
  const Trace* trace_ = nullptr;
  Time trace_origin_ = never;
  std::optional<TraceStage> trace_stage_;
  bool tuned_ = false;
  effects::Aqm aqm_;
  DisciplineSlot discipline_;
  RecordLog survivors_;
};

}  // namespace linksmith::pipeline
