// On the full path, all that follows the rate: delay and jitter -> reorder -> slots. Its records are pinned,
// and their times are deadlines.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "shape/admission.h"
#include "shape/hold_stage.h"
#include "shape/slot_stage.h"
#include "shape/timing_wheel.h"

namespace linksmith {

class Outlet : Pinned {
 public:
  Outlet(PathContext& context, const FlowClass& owner, DrawStream draws)
      : context_(context), slots_(owner, draws, context.ledger) {
    if (context.holds_back) allow_holds();
  }

  // Lets packets wait for followers. The first call allocates.
  void allow_holds() {
    if (!holds_) holds_ = std::make_unique<HoldStage>(context_);
  }

  SlotStage& slots() noexcept { return slots_; }

  // Takes a record that left the rate stage at `start`, which is not before any time that it has advanced to.
  void add(Record& record, Time start) noexcept;
  void advance(Time now) noexcept {
    if (next_step_ <= now) step_until(now);
  }
  // No later than the next time at which advancing does something.
  Time next_step() const noexcept { return next_step_; }

  // Frames that are due but for their slots.
  Amount waiting() const noexcept { return waiting_amount_; }
  // Those whose deadlines it has advanced to, in order.
  RecordList& ready() noexcept { return ready_; }
  const RecordList& ready() const noexcept { return ready_; }

  // Calls `give_up` with every record, and forgets them.
  template <class GiveUp>
  void clear(GiveUp give_up) noexcept {
    while (Record* const record = wheel_.pop_due(never)) give_up(*record);
    while (holding()) give_up(*holds_->take_expired(never));
    for (RecordList* const list : {&line_, &waiting_, &ready_}) {
      while (!list->empty()) give_up(list->take_front());
    }
  }

 private:
  bool holding() const noexcept { return holds_ && !holds_->empty(); }
  Time next_timeout() const noexcept { return holds_ ? holds_->next_timeout() : never; }
  Duration jitter_of(Ticket& ticket, FlowClass& flow, Time start) noexcept;
  void give_deadline(Record& record, Time start) noexcept;
  void step_until(Time now) noexcept;
  Record* next_from_line(Time limit) noexcept;
  void pass(Record& record, Time time) noexcept;
  void emit(Record& record, Time time) noexcept;
  void make_ready(Record& record) noexcept;

  PathContext& context_;
  // The delay line: records whose deadlines rise, and those that would break that order.
  RecordList line_;
  TimingWheel<RecordList> wheel_;
  std::unique_ptr<HoldStage> holds_;  // only where it can be needed, since it is large
  SlotStage slots_;
  RecordList waiting_;
  Amount waiting_amount_;
  RecordList ready_;
  Time next_step_ = never;
};

}  // namespace linksmith
