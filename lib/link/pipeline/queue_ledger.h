// The one queue and rate that the shards of a direction share. It holds no frames, only their sizes: each
// shard keeps its own, and learns here whether they fit and how much of the others' work comes before them.
//
// Work is a running total in the unit of byte_cost, of which the link does `rate` every nanosecond. Unlike a
// departure time, a place in that total stays true when the rate changes.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/prefetch.h"
#include "core/spin_lock.h"
#include "link/admission.h"
#include "link/pipeline/burst.h"

namespace linksmith::pipeline {

// Thread-safe. A time earlier than one that was given before is treated as equal to it.
class alignas(cache_line) QueueLedger : Immovable {
 public:
  struct Request {
    Time time;
    std::span<const Arrival> frames;
    const FrameCost& frame_cost;
    std::uint64_t bytes;          // the charge of all the frames
    std::uint32_t longest;        // an upper bound on the charge of each
    std::uint64_t work_per_byte;  // byte_cost, unless the frames have a rate of their own
    const QueueLimit& limit;
    const ChunkPool& pool;
  };
  struct Grant {
    std::size_t frames;  // how many were admitted, counted from the first
    Time time;           // the ledger's time
    Uint128 done;        // the work that the link had done by then
    Uint128 start;       // where the admitted frames' work begins
    Amount queued;       // what the first frame that was not admitted found
  };

  // Of the shards' calls for one change, the first takes effect. A call that is older than another is
  // ignored.
  // `is_unlimited` makes the link do all the work that it has at once.
  void tune(Time now, std::uint64_t rate, std::uint64_t burst, bool is_unlimited) noexcept;
  Grant admit(const Request& request) noexcept;
  void prefetch() const noexcept { prefetch_for_writing(this, 2 * cache_line); }

 private:
  // Consecutive frames, which are taken to be of equal size.
  struct Batch {
    Amount amount;
    Uint128 work = 0;
  };
  static constexpr std::size_t most_batches = 256;
  static constexpr Uint128 origin = Uint128{1} << 96U;  // leaves room for tune() to move the work done back

  void advance(Time now) noexcept;
  Batch& first() noexcept { return closed_ == 0 ? open_ : batches_[first_ % most_batches]; }
  void dequeue(Batch part) noexcept;
  void dequeue_batches() noexcept;
  void dequeue_frames() noexcept;
  void enqueue(const Batch& batch) noexcept;
  bool admits_one(const Request& request, std::uint32_t charged) const noexcept;

  SpinLock lock_;
  std::uint16_t first_ = 0;
  std::uint16_t closed_ = 0;  // the batches in `batches_`, which come before `open_`
  Time clock_{};
  Uint128 done_ = origin;
  Uint128 head_ = origin;  // where the work of the first queued frame begins
  Uint128 tail_ = origin;  // where that of the last one ends
  Amount queued_;          // may include frames of the first batch that have left
  Batch open_;
  std::uint64_t rate_ = 0;
  std::uint64_t bucket_ = 0;  // the size of the token bucket, as work; 0 for a serialiser

  Time tuned_at_{};
  std::array<Batch, most_batches> batches_{};
};

}  // namespace linksmith::pipeline
