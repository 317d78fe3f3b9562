// On the full path, a queue with its AQM and its rate or trace, and the outlet behind them. A direction has
// one, and one more for each flow rule that has its own rate.
#pragma once

#include <cstdint>
#include <optional>

#include "shape/codel.h"
#include "shape/outlet.h"
#include "shape/pie.h"
#include "shape/red.h"
#include "shape/trace_stage.h"

namespace linksmith {

// Times that are given to it never fall.
class Pipe : Pinned {
 public:
  // `owner` is the class whose keys it follows. Every frame must be gone before the pipe is.
  Pipe(PathContext& context, const FlowClass& owner, DrawStream draws, ChunkPool& pool)
      : context_(context), owner_(owner), log_(pool), survivors_(pool), outlet_(context, owner, draws) {}

  const FlowClass& owner() const noexcept { return owner_; }
  RecordLog& log() noexcept { return log_; }
  Outlet& outlet() noexcept { return outlet_; }
  const Outlet& outlet() const noexcept { return outlet_; }

  // Takes up the owner's keys and a time-driven rate. A trace waits for `trace_origin`, unless it is a new
  // one.
  void tune(Time now, Level timed_rate, Time trace_origin) noexcept;

  // What an AQM that acts on arrival wants.
  Signal judge(const Packet& packet, std::uint32_t charged, std::uint64_t draw) noexcept;
  bool has_room(const Packet& packet, std::uint32_t charged) noexcept;
  // Takes the record that was just appended to the log.
  void push(Record& record) noexcept;

  void advance(Time now) noexcept {
    if (due_ <= now) serve_until(now);
    outlet_.advance(now);
  }
  Time next_step() const noexcept { return std::min(due_, outlet_.next_step()); }
  // Whether a change of rate or delay makes no difference until the next frame.
  bool rests(Time now) const noexcept { return backlog_.frames == 0 && rate_.rests(now); }

  bool has_backlog() const noexcept { return backlog_.frames != 0; }
  Amount queued() const noexcept;
  // The trace waits for its clock again, and the slots start again.
  void rewind() noexcept;

  // For a pipe that takes another's place: adopt() what was appended to the log, and then resume().
  const RateStage& rate() const noexcept { return rate_; }
  bool sending() const noexcept { return taken_ && pace_ != traced; }
  void adopt(Record& record, bool being_sent) noexcept {
    if (backlog_.frames == 0) resumes_sending_ = being_sent;
    backlog_.add(record.link);
  }
  void resume(Time now, const RateStage& rate) noexcept;
  // Takes the next record off the backlog, and pins it. Null if there is none.
  Record* take_waiting() noexcept;

  // Gives up every frame.
  void clear() noexcept;

 private:
  // As a rate: the trace is followed.
  static constexpr std::uint64_t traced = own_value;

  std::uint64_t wanted_pace() const noexcept;
  BitRate nominal_rate() const noexcept;
  void set_pace(Time now) noexcept;
  void serve_until(Time now) noexcept;
  void line_up(Time now) noexcept;
  Time ready_time() noexcept;
  void take() noexcept;
  Record& remove_head() noexcept;
  Record& moved_apart(Record& record) noexcept;

  PathContext& context_;
  const FlowClass& owner_;
  RecordLog log_;
  RecordLog survivors_;  // of CoDel
  Outlet outlet_;

  RateStage rate_{{}, 0};
  std::uint64_t pace_ = unlimited_rate;
  std::uint64_t burst_ = 0;
  Level timed_rate_;
  std::uint64_t frame_rate_ = own_value;  // what a pattern gave the head, or the last one
  BitRate stalled_rate_;                  // what a queue in time is sized for, while nothing is sent
  const Trace* trace_ = nullptr;
  Time trace_origin_ = never;
  std::optional<TraceStage> trace_stage_;
  bool tuned_ = false;

  QueueLimit limit_{{}};
  Aqm aqm_;
  Red red_;
  Codel codel_;
  Pie pie_;

  // The backlog is all that has not left the rate stage. Its head is taken from the queue at `due_`, or if it
  // has been, leaves then.
  Amount backlog_;
  Record* head_ = nullptr;
  bool taken_ = false;
  bool resumes_sending_ = false;
  Time due_ = never;
  Time not_before_{};
  Time idle_since_{};
  bool only_probed_ = false;  // so RED takes it to have stayed idle
};

}  // namespace linksmith
