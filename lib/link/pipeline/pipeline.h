// The packet processing of a direction. Direction adds only the moving of frames in and out of their store.
//
//     classify -> count -> stages -> meters -> queue -> server -> deadline -> [holds -> slots] -> delay line
//
// Patterns and stages report how many packets will pass before they next act. Until then frames take the fast
// path, from the classifier to the queue in batches (see Run). Only a packet that an effect may act on takes
// the slow path, so an effect costs only its own work. Direction documents the public methods.
#pragma once

#include <boost/circular_buffer.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "link/event_scheduler.h"
#include "link/pipeline/plan.h"
#include "link/pipeline/queue.h"
#include "link/pipeline/shared_direction.h"
#include "link/pipeline/trunk.h"
#include "link/revision.h"

namespace linksmith::pipeline {

class Pipeline : Immovable {
 public:
  // All arguments except `settings` and `shard` must outlive the pipeline.
  Pipeline(const DirectionSettings& settings, ChunkPool& pool, FrameAccess& frame_access,
           EventScheduler& scheduler, Shard shard);

  Context& context() noexcept { return context_; }
  const Context& context() const noexcept { return context_; }

  const Shard& shard() const noexcept { return shard_; }
  const Histogram* join_lateness() const noexcept { return join_lateness_.get(); }

  void prefetch_shared_state() const noexcept {
    counters_.counters->prefetch(rules_.size());
    queue_.share->prefetch_ledger();
  }
  void receive(Burst& burst, Time arrival) noexcept;
  InjectResult inject(Arrival& frame, Time arrival, std::uint64_t draw) noexcept;
  bool send_out(Bytes frame, std::uint32_t priority, Time now) noexcept;
  void take_back(MutableBytes frame, std::uint32_t length, std::uint32_t priority, Time now) noexcept;

  // Returns the time up to which frames may then be taken from the delay line.
  Time prepare_release(Time now, Time received_until) noexcept {
    const Time present = std::min({now, received_until, never - Duration(1)});
    move_clock(present);
    if (lead_) [[unlikely]] {
      return prepare_early_release(now + *lead_);
    }
    // A single queued frame is in another page than the due frames, so leave it alone until it may be due.
    if (!is_simple_ || queue_.backlog() > 1 || queue_.next_departure() <= now) advance_queues();
    // No frame may leave while one that is still in the RX ring could overtake it.
    return is_simple_ ? std::min(now, never - Duration(1)) : std::min(now, clock_);
  }
  void run_ahead(Duration lead) noexcept { lead_ = lead; }
  Duration least_delay() const noexcept {
    return is_least_delay_sure_ ? queue_.least_delay : Duration::zero();
  }
  bool is_ahead() const noexcept {
    return is_simple_ ? link_.delay > Duration::zero() || !is_least_delay_sure_
                      : least_delay() > Duration::zero();
  }
  bool is_trunk_busy() const noexcept {
    return trunk_ != nullptr && !trunk_->node().is_idle_at(trunk_->clock());
  }
  bool has_had_rules() const noexcept { return has_had_rules_; }
  LegCarry carry_of(Record& record) const noexcept;

  Time next_deadline() const noexcept {
    const Time next =
        std::min(context_.line.next_deadline(), timer_queue_ ? next_step_of_many() : queue_.next_departure());
    return next_change_ == never && !follows_scheduler_ ? next : next_deadline_with_changes(next);
  }
  bool next_deadline_is_settled() const noexcept { return is_simple_ && context_.line.has_in_order(); }
  template <bool Receives>
  [[gnu::always_inline]] void prefetch_state() const noexcept {
    prefetch_between(this, &context_.reporter.accounts.in_flight + 1);
    queue_.prefetch_state<Receives>();
    if (Receives) link_.prefetch_state();
  }
  template <bool Receives>
  [[gnu::always_inline]] void prefetch_records() const noexcept {
    Receives ? queue_.prefetch_tail() : context_.line.prefetch_first();
  }

  // Does all work that is due by `now`. At equal times, changes come before frames. The clock never goes
  // back.
  void advance(Time now) noexcept {
    move_clock(now);
    advance_queues();
  }

  const Conditions& conditions() const noexcept { return given_; }
  // What events and triggers have set in rules, by the rules' names.
  std::vector<std::pair<std::string, Change>> rule_changes() const;
  // The id of the rule that the frame would get.
  std::uint16_t rule_of(MutableBytes frame, std::uint32_t length, std::uint32_t priority) noexcept;
  // Whether the rule with this id is the one with that name, or is nested in it.
  bool is_within(std::uint16_t id, std::string_view name) const noexcept;
  Amount queued() const noexcept;
  std::vector<PatternResult> pattern_results(Time end) const;
  // The first result is for the packets that match no rule.
  std::vector<RuleResult> rule_results() const;
  std::vector<std::uint64_t> sent_bytes_by_rule() const;

  // Swaps the old Wiring into `plan`, for the caller to free.
  void revise(Plan& plan, const Revision& revision, Time now);
  void rewind(Time now) noexcept;
  void keep_up(std::size_t rules) noexcept;
  void catch_up() noexcept;
  // Frees every frame.
  void clear() noexcept;

  // These three are for the EventScheduler. Posting a null event only re-evaluates the patterns.
  void begin(Time now) noexcept;
  void start_clock(std::uint16_t number, Time now) noexcept;
  void post(const ScheduledEvent* event, Time time) noexcept;
  // These two are for the Trunk.
  Time next_change() const noexcept { return next_change_; }
  void apply_due_changes(Time now) noexcept;

 private:
  struct PendingChange {
    const ScheduledEvent* event;
    Time time;
  };

  // The queue and the Order that a rule's frames were using when the rules changed.
  struct Lane {
    std::uint16_t order;  // `order` and `queue` are the ids of the rules that own them
    std::uint16_t queue;
    Time latest;  // the latest deadline of those frames
  };
  // Keeps connections in order across a change of rules. A packet that the old rules would have put in
  // another lane waits until that lane's frames have left.
  struct Transition {
    std::shared_ptr<const Classifier> classifier;
    std::vector<Lane> lanes;  // indexed by the old rules' numbers
    Time ends;
  };

  const DirectionSettings& settings() const noexcept { return wiring_->settings; }

  // pipeline.cc
  void move_clock(Time now) noexcept {
    scheduler_.run_until(now);
    make_changes(now);
  }
  void make_changes(Time now) noexcept {
    if (trunk_ != nullptr) [[unlikely]] {
      now = std::max({now, clock_, trunk_->clock()});
      trunk_->make_changes(now);
    } else if (next_change_ <= std::max(now, clock_)) [[unlikely]] {
      apply_due_changes(now);
    }
    clock_ = std::max(now, clock_);
  }
  Time prepare_early_release(Time until) noexcept;
  void advance_queues() noexcept { timer_queue_ ? advance_many(clock_) : queue_.advance(clock_); }
  void advance_many(Time now) noexcept;
  Time next_step_of_many() const noexcept {
    const Time of_classes = trunk_ != nullptr          ? trunk_->next_step_for(*this)
                            : class_timers_ != nullptr ? class_timers_->next_step()
                                                       : never;
    return std::min({timer_queue_->next_deadline(), touched_due_, of_classes});
  }
  // Call after anything that may make the queue's next step earlier.
  void touch(Queue& queue) noexcept {
    if (!timer_queue_ || queue.next_step() == never) return;
    if (!std::exchange(queue.is_touched, true)) touched_.push_back(&queue);
    touched_due_ = std::min(touched_due_, queue.next_step());
  }
  Time next_deadline_with_changes(Time next) const noexcept;
  void note_next_change(Time time) noexcept;
  bool is_idle_at(Time now) const noexcept;
  // `number` is that of a rule, or 0.
  void apply(const Change& change, std::uint16_t number = 0) noexcept;
  // The packets that the pattern's rule or direction has counted.
  std::uint64_t counter_of(const PatternRun& pattern) const noexcept {
    return pattern.rule == 0 ? position_ : context_.rule_of(pattern.rule).counted();
  }
  void start_traces_of(const Rule& rule) noexcept;
  void tune_loads(Time now) noexcept;
  void resolve_rules(Time now) noexcept;
  // Applies time-driven delays and rates. `has_new_keys` is false if only the time has advanced.
  void modulate(Time now, bool has_new_keys = true) noexcept;
  void arm_starters() noexcept;
  void start_clocks_again() noexcept;
  // Discards every rule's look-ahead, so that its next packet takes the slow path and recomputes it.
  void invalidate_fast_path() noexcept;

  // ingress.cc
  void classify(Burst& burst) noexcept;
  void prefetch_after(const Burst& burst, std::size_t index) const noexcept;
  void parse_burst(Burst& burst) noexcept;
  bool is_exempt(Headers& headers) const noexcept;
  Time floor_of(Headers& headers, const Rule& rule) const noexcept;
  static Time floor_between(const Lane& before, const Rule& rule) noexcept;
  std::size_t admit_fast_path(Burst& burst, std::size_t first, std::size_t end) noexcept;
  std::size_t take_positions(Burst& burst, std::size_t first, std::size_t& end, Rule& rule) noexcept;
  std::size_t count_filtered(Burst& burst, std::size_t first, std::size_t count, Rule& rule) noexcept;
  bool count_filtered(Burst& burst, std::size_t index, Rule& rule) noexcept;
  void give_jitter(std::span<Arrival> frames, const Rule& rule) const noexcept;
  void forward(const Run& run) noexcept;
  void meter(Run run, std::size_t index) noexcept;
  void admit_slow_path(Burst& burst, std::size_t index) noexcept;
  bool count(Packet& packet, Rule& rule) noexcept;
  bool decide(Packet& packet, Rule& rule, std::optional<Drop> refusal) noexcept;
  void answer_too_big(const Arrival& frame) noexcept;
  void give_next_levels(Packet& packet, Rule& rule) noexcept;
  static void take_carry(Packet& packet, const Rule& rule) noexcept;
  void look_ahead(Rule& rule) noexcept;

  // positions.cc
  void claim_positions(const Burst& burst) noexcept;
  void skip_to(std::uint64_t position) noexcept;
  void skip_to_others(Rule& rule) noexcept;
  void publish_positions() noexcept;

  // rewiring.cc
  void wire(Plan& plan, Time now);
  std::vector<RuleMemory::Owned<Rule>> match_rules();
  void connect(Rule& rule, std::span<PatternRun> own_patterns,
               std::vector<RuleMemory::Owned<Queue>>& retired);
  void inherit_patterns(Wiring* earlier);
  void preallocate(const Plan& plan, std::span<Queue* const> earlier, Time now);
  bool has_queue(const Queue& queue) const noexcept {
    return queue.number < queues_.size() && queues_[queue.number] == &queue;
  }
  void move_frames(Transition transition, const std::vector<std::uint16_t>& ids,
                   const std::vector<Queue*>& queues, Time now);
  void return_to_egress(const std::vector<bool>& queues, Time now);
  void move_count(Record& record, std::uint16_t rule) noexcept;
  void end_transitions() noexcept;
  std::vector<Lane> lanes() const;

  // class_tree.cc
  void plant_classes(const WorstCase::Preallocation& needs, std::span<Queue* const> earlier, Time now);
  void change_trunk(std::span<Queue* const> earlier, Time now);
  void leave_trunk(Time now) noexcept;
  // The trunk's node if it is sending a frame of this direction, or else null.
  ClassNode* sending_trunk() const noexcept;
  static void put_back(ClassNode& node, Time now) noexcept;
  void tune_classes(Time now) noexcept;

  // The members used for every burst come first, to share cache lines.
  EventScheduler& scheduler_;
  Time clock_{};
  Time next_change_ = never;  // the next pending change, or step of a modulating pattern
  Trunk* trunk_ = nullptr;
  std::uint64_t position_ = 0;
  // The fast-path window of the direction's own patterns. Its time limit also covers every rule's patterns.
  FastPathWindow fast_path_{0};
  std::uint32_t epoch_ = 1;
  std::uint32_t longest_seen_ = 0;
  // A frame may need the slow path if it is longer than this, or if its EtherType has one of these bits.
  std::uint32_t longest_fast_path_ = 0;
  std::uint16_t slow_path_type_bits_ = 0;
  bool parses_all_ = false;  // every burst goes through parse_burst()
  bool is_simple_ = false;   // a single queue feeds a FIFO delay line directly
  bool follows_scheduler_ = false;
  bool takes_carry_ = false;
  bool has_rules_ = false;
  bool has_had_rules_ = false;
  bool has_many_rules_ = false;  // more rules than fit in the cache
  // Null with a single queue that has its own server. The queues in `touched_` may not be scheduled in it
  // yet.
  std::unique_ptr<TimerQueue<Queue>> timer_queue_;
  ClassTimers* class_timers_ = nullptr;  // its own or the trunk's; null unless a queue has had a ClassNode
  std::unique_ptr<ClassTimers> own_class_timers_;
  RuleMemory memory_;
  std::optional<Duration> lead_;
  PositionCounters::User counters_;  // its `counters` are null unless the direction is spread
  Context context_;
  Queue queue_;
  Rule link_;

  std::unique_ptr<Wiring> wiring_;
  std::vector<Rule*> rules_;  // by number
  std::vector<std::uint16_t> rule_ids_;
  Conditions given_;  // the direction's keys, which `link_` has without their effects while it is bypassed
  std::vector<RuleMemory::Owned<Rule>> own_rules_;
  std::vector<Queue*> queues_;
  std::vector<Queue*> touched_;
  Time touched_due_ = never;  // a lower bound on the touched queues' next steps
  std::vector<PatternRun*> hits_;
  boost::circular_buffer<PendingChange> pending_changes_{64};
  Time next_modulation_ = never;
  bool is_least_delay_sure_ = false;           // Queue::least_delay also holds for frames with a PacketMeta
  Duration most_jitter_{};                     // the most that jitter has been able to cut the delay
  std::vector<const ClockStarter*> starters_;  // those that no frame has matched yet
  std::vector<Transition> transitions_;
  std::uint16_t last_rule_id_ = 0;
  std::uint16_t last_pattern_id_ = 0;
  Accounts of_forgotten_rules_;
  Shard shard_;
  std::unique_ptr<Histogram> join_lateness_ = shard_.shared ? std::make_unique<Histogram>() : nullptr;
  std::size_t kept_up_ = 0;  // the number of the rule that keep_up() saw last
};

}  // namespace linksmith::pipeline
