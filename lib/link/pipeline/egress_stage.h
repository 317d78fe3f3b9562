// What follows the delay of a queue whose frames may wait for followers or for slots. Such a queue has a
// delay line of its own, and its frames go on to the direction's once they are due.
#pragma once

#include <memory>

#include "link/effects/slot.h"
#include "link/pipeline/hold_stage.h"

namespace linksmith::pipeline {

class EgressStage : Immovable {
 public:
  // `owner` is the rule whose keys the slots follow.
  EgressStage(Context& context, const Rule& owner, DrawStream draws)
      : line(context.pool), slots(owner.keys.slot, owner.id, draws, context.ledger), context_(context) {}

  // Lets packets wait for followers. The first call allocates, less for each of many queues.
  void allow_holds(std::size_t queues) {
    if (!holds_) holds_ = std::make_unique<HoldStage>(context_, queues);
  }

  // `rank` is the queue's.
  void advance(Time now, std::uint32_t rank) noexcept {
    if (next_step() <= now) step_until(now, rank);
  }
  // No later than the next time at which advancing does something.
  Time next_step() const noexcept {
    return std::min({line.next_deadline(), next_timeout(), waiting_.empty() ? never : waiting_.front().time});
  }
  bool holding() const noexcept { return holds_ && !holds_->empty(); }
  bool keeps_order() const noexcept { return line.keeps_order() && !holds_; }
  // Frames that are due but for their slots.
  Amount waiting() const noexcept { return waiting_amount_; }

  // Passes all that its line has to the direction's, with the times that the slots give. Held packets go too
  // if `all`. Returns the last of those times.
  Time flush(bool all, std::uint32_t rank) noexcept;
  // After patterns or rules have gone: held packets wait for the followers that they have now, if any.
  void regroup(Time now, std::uint32_t rank) noexcept;

  DelayLine line;
  effects::SlotStage slots;

 private:
  Time next_timeout() const noexcept { return holds_ ? holds_->next_timeout() : never; }
  void step_until(Time now, std::uint32_t rank) noexcept;
  void send_waiting(Time now, std::uint32_t rank) noexcept;
  bool divert(Record& record) noexcept;
  void pass(RecordRun run) noexcept;
  void pass(const ScatteredRun& run) noexcept;
  void follow(Record& record) noexcept;
  void emit(RecordRun run) noexcept;
  void emit(Record& record, Time time) noexcept;

  Context& context_;
  std::unique_ptr<HoldStage> holds_;  // only where it can be needed, since it is large
  RecordList waiting_;
  Amount waiting_amount_;
  // Of the step that it is taking.
  Time now_{};
  std::uint32_t rank_ = 0;
};

}  // namespace linksmith::pipeline
