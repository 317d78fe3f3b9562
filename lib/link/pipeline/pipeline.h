// A direction, apart from moving frames in and out of their store:
//
//     classify -> count -> stages -> meters -> queue -> server -> deadline -> [holds -> slots] -> delay line
//
// Patterns and stages say how many packets will pass before they next act. So most frames go from the
// classifier to the queue in runs, and an effect costs only its own work. Direction states the contracts of
// the public methods.
#pragma once

#include <boost/circular_buffer.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "link/event_scheduler.h"
#include "link/pipeline/plan.h"
#include "link/pipeline/queue.h"

namespace linksmith::pipeline {

class Pipeline : Immovable {
 public:
  // All but the settings must outlive it.
  Pipeline(const DirectionSettings& settings, ChunkPool& pool, FrameKeeper& keeper,
           EventScheduler& scheduler);

  Context& context() noexcept { return context_; }
  const Context& context() const noexcept { return context_; }

  void receive(Burst& burst, Time arrival) noexcept;
  ProbeEntry inject(Arrival& frame, Time arrival, std::uint64_t draw) noexcept;
  void take_back(MutableBytes frame, std::uint32_t length, Time now) noexcept;

  // Returns the time up to which frames may then be taken from the delay line.
  Time prepare_release(Time now, Time received_until) noexcept {
    const Time present = std::min({now, received_until, never - Duration(1)});
    move_clock(present);
    // A lone frame lies in another page than those that are due, and can be left until it may be due itself.
    if (!is_simple_ || queue_.backlog() > 1 || queue_.next_departure() <= now) advance_queues();
    // No frame may leave while one that is still in the port could overtake it.
    return is_simple_ ? std::min(now, never - Duration(1)) : std::min(now, clock_);
  }
  bool has_had_rules() const noexcept { return has_had_rules_; }
  LegCarry carry_of(Record& record) const noexcept;

  Time next_deadline() const noexcept {
    const Time next =
        std::min(context_.line.next_deadline(),
                 agenda_ ? std::min(agenda_->next_deadline(), touched_due_) : queue_.next_departure());
    return next_change_ == never && !follows_conductor_ ? next : next_deadline_with_changes(next);
  }
  bool next_deadline_is_settled() const noexcept { return is_simple_ && context_.line.has_in_order(); }
  template <bool Receives>
  [[gnu::always_inline]] void prefetch_state() const noexcept {
    prefetch_between(this, &context_.ledger.accounts.in_flight + 1);
    queue_.prefetch_state<Receives>();
    if (Receives) link_.prefetch_state();
  }
  template <bool Receives>
  [[gnu::always_inline]] void prefetch_records() const noexcept {
    Receives ? queue_.prefetch_tail() : context_.line.prefetch_first();
  }

  // Does all that is due by `now`: at equal times, changes first. The clock never goes back.
  void advance(Time now) noexcept {
    move_clock(now);
    advance_queues();
  }

  const Conditions& conditions() const noexcept { return link_.keys; }
  Amount queued() const noexcept;
  std::vector<PatternResult> pattern_results(Time end) const;
  // The packets of no rule come first.
  std::vector<RuleResult> rule_results() const;

  // Leaves in `plan` what it no longer needs. What was scheduled up to `past` is left out.
  void revise(Plan& plan, const Change& change, Time now, Time past);
  void rewind(Time now) noexcept;
  // Gives up every frame.
  void clear() noexcept;

  // For the scheduler. A null change only has the patterns read again.
  void begin(Time now) noexcept;
  void start_clock(std::uint16_t number, Time now) noexcept;
  void post(const Change* change, Time time) noexcept;

 private:
  struct Posted {
    const Change* change;
    Time time;
  };

  // Where a rule's frames stood when the rules were changed.
  struct Lane {
    std::uint16_t order;  // by the ids of their owners
    std::uint16_t queue;
    Time latest;  // of their deadlines
  };
  // A packet that the earlier rules would have put in another lane waits for what was in that.
  struct Transition {
    std::shared_ptr<const Classifier> classifier;
    std::vector<Lane> lanes;  // by the rules' numbers
    Time ends;
  };

  const DirectionSettings& settings() const noexcept { return wiring_->settings; }

  // pipeline.cc
  void move_clock(Time now) noexcept {
    scheduler_.run_until(now);
    if (next_change_ <= std::max(now, clock_)) [[unlikely]] {
      settle(now);
    }
    clock_ = std::max(now, clock_);
  }
  void advance_queues() noexcept { agenda_ ? advance_many(clock_) : queue_.advance(clock_); }
  void advance_many(Time now) noexcept;
  // After anything that may bring its next step forward.
  void touch(Queue& queue) noexcept {
    if (!agenda_) return;
    if (!std::exchange(queue.is_touched, true)) touched_.push_back(&queue);
    touched_due_ = std::min(touched_due_, queue.next_step());
  }
  Time next_deadline_with_changes(Time next) const noexcept;
  void settle(Time now) noexcept;
  bool rests(Time now) const noexcept;
  void apply(const Change& change) noexcept;
  void resolve_rules(Time now) noexcept;
  // Without `has_new_keys`, only the time has moved on.
  void steer(Time now, bool has_new_keys = true) noexcept;
  void arm_starters() noexcept;
  void start_clocks_again() noexcept;
  // What was found about the packets to come no longer holds.
  void forget_outlook() noexcept;

  // ingress.cc
  void classify(Burst& burst) noexcept;
  void prefetch_after(const Burst& burst, std::size_t index) const noexcept;
  void screen(Burst& burst) noexcept;
  bool is_exempt(Headers& headers) const noexcept;
  Time floor_of(Headers& headers, const Rule& rule) const noexcept;
  static Time floor_between(const Lane& before, const Rule& rule) noexcept;
  std::size_t admit_routine(Burst& burst, std::size_t first, std::size_t end) noexcept;
  std::size_t take_positions(Burst& burst, std::size_t first, std::size_t& end, Rule& rule) noexcept;
  std::size_t count_by_picking(Burst& burst, std::size_t first, std::size_t count, Rule& rule) noexcept;
  bool count_by_picking(Burst& burst, std::size_t index, Rule& rule) noexcept;
  void give_jitter(std::span<Arrival> frames, const Rule& rule) const noexcept;
  void forward(const Run& run) noexcept;
  void meter(Run run, std::size_t index) noexcept;
  void admit_special(Burst& burst, std::size_t index) noexcept;
  bool count(Packet& packet, Rule& rule) noexcept;
  bool decide(Packet& packet, Rule& rule, std::optional<Drop> refusal) noexcept;
  void give_next_levels(Packet& packet, Rule& rule) noexcept;
  static void take_carry(Packet& packet, const Rule& rule) noexcept;
  void look_ahead(Rule& rule) noexcept;

  // rewiring.cc
  void wire(Plan& plan, Time now);
  std::vector<RuleMemory::Owned<Rule>> match_rules();
  void connect(Rule& rule, std::span<PatternRun> own_patterns,
               std::vector<RuleMemory::Owned<Queue>>& retired);
  void inherit_patterns(Wiring* earlier);
  void provide(const Plan& plan, Time now);
  void move_frames(Transition transition, const std::vector<std::uint16_t>& ids,
                   const std::vector<Queue*>& queues, Time now);
  void return_to_egress(const std::vector<bool>& queues, Time now);
  void move_count(Record& record, std::uint16_t rule) noexcept;
  void end_transitions() noexcept;
  std::vector<Lane> lanes() const;

  // What each burst needs comes first.
  EventScheduler& scheduler_;
  Time clock_{};
  Time next_change_ = never;  // that is posted, or that a pattern steers
  std::uint64_t position_ = 0;
  // As a Rule's, for the direction's own patterns. The time is for every rule's too.
  Outlook outlook_{0};
  std::uint32_t epoch_ = 1;
  std::uint32_t longest_seen_ = 0;
  // A frame may be special if it is longer than this, or if its EtherType has one of these bits.
  std::uint32_t longest_routine_ = 0;
  std::uint16_t special_type_bits_ = 0;
  bool screens_ = false;    // every frame's headers are looked at
  bool is_simple_ = false;  // one queue leads straight to a delay line that keeps the order
  bool follows_conductor_ = false;
  bool takes_carry_ = false;
  bool has_rules_ = false;
  bool has_had_rules_ = false;
  bool has_many_rules_ = false;  // more than stay in the cache
  // Only with several queues. Those that were touched since the last advance may not be on it yet.
  std::unique_ptr<Agenda<Queue>> agenda_;
  Context context_;
  Queue queue_;
  Rule link_;

  std::unique_ptr<Wiring> wiring_;
  std::vector<Rule*> rules_;  // by number
  std::vector<std::uint16_t> rule_ids_;
  RuleMemory memory_;
  std::vector<RuleMemory::Owned<Rule>> own_rules_;
  std::vector<Queue*> queues_;
  std::vector<Queue*> touched_;
  Time touched_due_ = never;  // no later than their next steps
  std::vector<PatternRun*> hits_;
  boost::circular_buffer<Posted> inbox_{64};
  Time next_steering_ = never;
  Duration most_jitter_{};                     // below the delay, so far
  std::vector<const ClockStarter*> starters_;  // that have not yet matched
  std::vector<Transition> transitions_;
  std::uint16_t last_rule_id_ = 0;
  std::uint16_t last_pattern_id_ = 0;
  Accounts of_forgotten_rules_;
};

}  // namespace linksmith::pipeline
