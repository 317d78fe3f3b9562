// The full path of a direction, apart from moving frames in and out of their store. It sorts packets into
// classes and pipes, and keeps the one logical clock that all its stages follow.
#pragma once

#include <boost/circular_buffer.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "shape/conductor.h"
#include "shape/handover.h"
#include "shape/pipe.h"

namespace linksmith {

class Shaper : Pinned {
 public:
  // All must outlive it. Until join(), it uses neither the pool nor the conductor.
  Shaper(const DirectionSettings& settings, ChunkPool& pool, Keeper& keeper, Conductor& conductor,
         TransitTimes& transit);

  void join(Time past) { conductor_.join(*this, settings_, context_.patterns, past); }

  Ledger& ledger() noexcept { return ledger_; }
  const Accounts& accounts() const noexcept { return ledger_.accounts; }
  Time clock() const noexcept { return clock_; }

  // Does all that is due by `now`: at equal times, changes first. The clock never goes back.
  void advance(Time now) noexcept {
    conductor_.run_until(now);
    settle(now);
  }
  Time next_deadline() const noexcept;

  // A packet that arrives at the clock's time goes through these in turn. False or null means that it was
  // dropped.
  bool decide(Packet& packet) noexcept;
  void corrupt(Packet& packet) noexcept;
  Pipe* offer(Packet& packet, std::uint32_t& charged) noexcept;

  // The number of the rule that a frame which has left belongs to.
  std::uint16_t rule_of(Packet& packet) noexcept {
    find_first_fragment(packet);
    return classify(packet).number;
  }

  // In place of those three, for the emulator's own probe.
  Pipe& pipe_for_probe(Packet& packet) noexcept;

  // The pipe that has the earliest frame that is due, or null. At equal times, it is the one that was ready
  // first, so the order does not depend on how often this is asked.
  Pipe* first_ready() noexcept {
    const auto rank = [](Pipe& pipe) {
      Record& record = pipe.outlet().ready().front();
      return std::pair(record.time, Ticket::of(record).turn);
    };
    Pipe* first = nullptr;
    for (const auto& pipe : pipes_) {
      if (!pipe->outlet().ready().empty() && (first == nullptr || rank(*pipe) < rank(*first)))
        first = pipe.get();
    }
    return first;
  }

  // For a frame that leaves an up leg.
  LegCarry carry_of(const Ticket& ticket) const noexcept;

  const Conditions& conditions() const noexcept { return conditions_; }
  Amount queued() const noexcept;
  // Turning on reordering, or what needs first fragments, allocates once.
  void change(const Change& change, Time now);
  // Patterns and random streams start again.
  void rewind(Time now) noexcept;

  // To take another path's place: inherit(), then pipe_for() with each frame of its queues, and resume().
  Handover hand_over();
  std::span<const std::unique_ptr<Pipe>> pipes() const noexcept { return pipes_; }
  // `earlier` is null for the plain path.
  void inherit(const Handover& handover, Shaper* earlier, const Change& change, Time now);
  // Fits the packet's ticket to this shaper. `sender` is the rule whose queue was sending it, if one was; it
  // is reset unless the packet stays in that queue.
  Pipe& pipe_for(Packet& packet, std::optional<std::string_view>& sender);
  void resume(const Handover& handover) noexcept;

  void clear() noexcept;
  std::vector<PatternResult> pattern_results(Time end) const;
  // The packets of no rule come first.
  std::vector<RuleResult> rule_results() const;

  // For the conductor. A null change only has the patterns read again.
  void begin(Time now) noexcept;
  void start_clock(std::uint16_t number, Time now) noexcept;
  void post(const Change* change, Time time) noexcept;

 private:
  struct Posted {
    const Change* change;
    Time time;
  };

  void add_class(const FlowRule* rule, ChunkPool& pool);
  DrawStream draws_of(const FlowRule* rule) const noexcept;
  FlowClass* class_named(std::string_view rule) noexcept;
  void inherit_patterns(const Handover& handover, Shaper* earlier);
  void start_clocks_again() noexcept;
  void settle(Time now) noexcept;
  bool rests(Time now) const noexcept;
  void resolve_classes(Time now) noexcept;
  void steer(Time now) noexcept;
  // False for a later fragment whose first is not known.
  bool find_first_fragment(Packet& packet) noexcept;
  FlowClass& classify(Packet& packet) noexcept;
  void take_carry(Packet& packet) noexcept;
  void count(Packet& packet, FlowClass& flow) noexcept;
  void start_trace(FlowClass& owner, Time now) noexcept;
  void start_opposite_clocks(Packet& packet) noexcept;

  const DirectionSettings& settings_;
  Conductor& conductor_;
  Ledger ledger_;
  PathContext context_;
  std::vector<std::unique_ptr<Pipe>> pipes_;
  Conditions conditions_;
  boost::circular_buffer<Posted> inbox_{64};
  std::vector<const ClockStarter*> starters_;  // that have not yet matched
  bool follows_conductor_ = false;
  Time next_steering_ = never;
  Time clock_{};
  std::uint64_t position_ = 0;
};

}  // namespace linksmith
