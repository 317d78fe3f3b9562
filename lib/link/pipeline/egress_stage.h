// The stages after the delay, for a queue with reordering or slots. Such a queue has its own delay line. Its
// frames then pass the HoldStage and the slots, and enter the direction's delay line once they are due.
#pragma once

#include <memory>

#include "link/effects/slot.h"
#include "link/pipeline/hold_stage.h"

namespace linksmith::pipeline {

class EgressStage : Immovable {
 public:
  // `owner` is the rule whose keys configure the slots.
  EgressStage(Context& context, const Rule& owner, DrawStream draws)
      : line(context.pool), slots(owner.keys.slot, owner.id, draws, context.reporter), context_(context) {}

  // Enables the HoldStage. The first call allocates a hash table, which is smaller the more `queues` there
  // are.
  void allow_holds(std::size_t queues) {
    if (!holds_) holds_ = std::make_unique<HoldStage>(context_, queues);
  }

  // `rank` is the rank of the queue that owns this stage.
  void advance(Time now, std::uint32_t rank) noexcept {
    if (next_step() <= now) step_until(now, rank);
  }
  // A lower bound on the next time at which advance() has work to do.
  Time next_step() const noexcept {
    return std::min({line.next_deadline(), next_timeout(), waiting_.empty() ? never : waiting_.front().time});
  }
  bool holding() const noexcept { return holds_ && !holds_->empty(); }
  bool keeps_order() const noexcept { return line.keeps_order() && !holds_; }
  // The frames whose delay is over, and that wait for a slot.
  Amount waiting() const noexcept { return waiting_amount_; }

  // Moves every frame in `line` to the direction's delay line, with the time of its slot. If `all` is set,
  // held packets go too. Returns the latest of those times.
  Time flush(bool all, std::uint32_t rank) noexcept;
  // Call after patterns or rules have been removed. Held packets then wait for their new followers, or leave
  // if their rule is gone.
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
  std::unique_ptr<HoldStage> holds_;  // allocated only if needed, since it is large
  RecordList waiting_;
  Amount waiting_amount_;
  // The arguments of the step in progress.
  Time now_{};
  std::uint32_t rank_ = 0;
};

}  // namespace linksmith::pipeline
