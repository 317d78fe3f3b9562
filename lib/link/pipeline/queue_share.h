// One shard's part of a queue that several share. The shard's own server sends its frames as usual, but
// before some of them it leaves a gap, in which the link sends other shards' frames.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/statistics/histogram.h"
#include "link/chunk_fifo.h"
#include "link/pipeline/queue_ledger.h"
#include "link/pipeline/rate_limiter.h"

namespace linksmith::pipeline {

class QueueShare : Immovable {
 public:
  struct Gap {
    std::uint64_t before;  // how many of this shard's frames have joined the queue before it
    Time from;             // it begins no earlier than this
    Uint128 work;
  };

  // `join_lateness` gets, for each frame, how far other shards had taken the queue past its arrival.
  QueueShare(std::shared_ptr<QueueLedger> ledger, ChunkPool& pool, Histogram& join_lateness) noexcept
      : ledger_(std::move(ledger)), gaps_(pool), pool_(pool), join_lateness_(join_lateness) {}

  // `pace` is a rate or unlimited_rate. `has_frame_rates` says that a pattern may give frames other rates.
  void tune(Time now, std::uint64_t pace, std::uint64_t burst, bool has_frame_rates) noexcept;
  // False while the link has no rate. Nothing then queues, and shards need not ask the ledger.
  bool is_active() const noexcept { return is_active_; }
  // How much of a gap's work the link does in a nanosecond.
  std::uint64_t rate() const noexcept { return pace_ == unlimited_rate ? rate_if_unlimited : pace_; }
  void prefetch_ledger() const noexcept {
    if (is_active_) ledger_->prefetch();
  }

  // Claims room and time for as many frames as fit, counted from the first, and returns their number. They
  // should then join the queue; the link stays idle for any that do not. `longest` bounds their charges, and
  // `frame_rate` may be own_value.
  std::size_t claim(Time now, std::span<const Arrival> frames, const FrameCost& frame_cost, bool are_equal,
                    std::uint32_t longest, std::uint64_t frame_rate, const QueueLimit& limit) noexcept;
  // What the frame that was last refused found in the queue.
  Amount found() const noexcept { return found_; }
  void note_joined(Amount amount) noexcept {
    joined_ += amount.frames;
    end_ += Uint128{amount.bytes} * work_per_byte_;
  }

  // How many of the shard's queued frames come after the next gap.
  std::uint64_t frames_after_gap() const noexcept {
    return gaps_.empty() ? 0 : joined_ - gaps_.front().before;
  }
  // Removes and returns a gap that comes before all of the `backlog` frames that are still queued.
  std::optional<Gap> take_gap(std::uint64_t backlog) noexcept {
    if (gaps_.empty() || frames_after_gap() < backlog) return std::nullopt;
    const Gap gap = gaps_.front();
    gaps_.pop_front();
    return gap;
  }

  // Keeps the gaps in place while frames are removed from the queue. Call next() for each queued frame.
  class Sifting : Immovable {
   public:
    Sifting(QueueShare& share, std::uint64_t backlog) noexcept;
    // The `unsent` bytes of a frame that does not stay become a gap, since other shards have allowed for
    // them.
    void next(bool stays, std::uint32_t unsent) noexcept;

   private:
    QueueShare& share_;
    ChunkFifo<Gap> earlier_;
    std::uint64_t passed_;
  };

 private:
  // Work needs a unit even if only some frames have a rate.
  static constexpr std::uint64_t rate_if_unlimited = 1'000'000'000;

  std::uint64_t work_per_byte_at(std::uint64_t frame_rate) const noexcept;

  std::shared_ptr<QueueLedger> ledger_;
  ChunkFifo<Gap> gaps_;
  const ChunkPool& pool_;
  Histogram& join_lateness_;
  std::uint64_t joined_ = 0;
  Uint128 end_ = 0;  // where the work of this shard's last frame ends
  std::uint64_t work_per_byte_ = byte_cost;
  std::uint64_t pace_ = unlimited_rate;
  bool is_active_ = false;
  Time refused_at_ = never;
  Amount found_;
};

}  // namespace linksmith::pipeline
