#include "link/pipeline/queue_ledger.h"

#include <algorithm>
#include <mutex>

#include "link/pipeline/rate_limiter.h"

namespace linksmith::pipeline {

void QueueLedger::advance(Time now) noexcept {
  if (now <= clock_) return;
  const auto elapsed = static_cast<std::uint64_t>((now - std::exchange(clock_, now)).count());
  done_ = std::min(tail_, done_ + Uint128{rate_} * elapsed);
}

void QueueLedger::tune(Time now, std::uint64_t rate, std::uint64_t burst, bool is_unlimited) noexcept {
  const std::scoped_lock lock(lock_);
  const std::uint64_t bucket = burst * byte_cost;
  if (now < tuned_at_) return;
  tuned_at_ = now;
  if (is_unlimited) done_ = tail_;
  while (is_unlimited && queued_.frames != 0) dequeue(first());
  if (rate == rate_ && bucket == bucket_) return;
  advance(now - Duration(1));
  dequeue_frames();
  advance(now);
  // As in RateLimiter::retune(), a bucket keeps its tokens. Shards remember places in the total, so it is the
  // work done that moves, and it may move back.
  const Uint128 debt = head_ - std::min(head_, done_) + bucket;
  const Uint128 kept = bucket == 0 || bucket_ == 0 ? 0 : debt - std::min<Uint128>(debt, bucket_);
  if (bucket != bucket_) done_ = head_ - kept;
  rate_ = rate;
  bucket_ = bucket;
}

// `part` is the whole of the first batch, or its beginning.
void QueueLedger::dequeue(Batch part) noexcept {
  Batch& batch = first();
  batch.amount -= part.amount;
  batch.work -= part.work;
  queued_ -= part.amount;
  head_ += part.work;
  if (batch.amount.frames != 0 || closed_ == 0) return;
  ++first_;
  --closed_;
}

void QueueLedger::dequeue_batches() noexcept {
  while (queued_.frames != 0 && rate_ != 0 && head_ + first().work <= done_ + bucket_) dequeue(first());
}

// A frame leaves the queue when the work before it is done, or when the bucket has its tokens.
void QueueLedger::dequeue_frames() noexcept {
  dequeue_batches();
  if (queued_.frames == 0 || rate_ == 0 || head_ > done_ + bucket_) return;
  const Batch& batch = first();
  const std::uint64_t frames = batch.amount.frames;
  const Uint128 each = std::max<Uint128>(batch.work / frames, 1);
  const auto left = static_cast<std::uint64_t>(std::min<Uint128>(
      frames, std::max(head_ <= done_ ? (done_ - head_) / each + 1 : 0, (done_ + bucket_ - head_) / each)));
  dequeue(left == frames ? batch : Batch{{left, batch.amount.bytes / frames * left}, each * left});
}

// Batches of unequal frames are merged only while they are a small part of the queue.
void QueueLedger::enqueue(const Batch& batch) noexcept {
  const Amount& last = open_.amount;
  const bool is_alike = last.bytes * batch.amount.frames == batch.amount.bytes * last.frames &&
                        open_.work * batch.amount.frames == batch.work * last.frames;
  if (!is_alike && last.frames >= queued_.frames / 64 && closed_ != most_batches)
    batches_[(first_ + closed_++) % most_batches] = std::exchange(open_, {});
  open_.amount += batch.amount;
  open_.work += batch.work;
  queued_ += batch.amount;
  tail_ += batch.work;
}

bool QueueLedger::admits_one(const Request& request, std::uint32_t charged) const noexcept {
  if (request.limit.admits(queued_, charged)) return !request.limit.lacks_memory(queued_, request.pool);
  // A frame that need not wait needs no room.
  const Uint128 needed = std::min<Uint128>(Uint128{charged} * request.work_per_byte, bucket_);
  return queued_.frames == 0 && rate_ != 0 && tail_ + needed <= done_ + bucket_;
}

QueueLedger::Grant QueueLedger::admit(const Request& request) noexcept {
  const std::span<const Arrival> frames = request.frames;
  const auto room_for = [&](std::size_t count) {
    return request.limit.room(queued_, count, request.longest, request.pool);
  };
  const auto add = [&](Amount amount) { enqueue({amount, Uint128{amount.bytes} * request.work_per_byte}); };
  const std::scoped_lock lock(lock_);
  advance(request.time);
  dequeue_batches();
  Grant grant{frames.size(), clock_, done_, tail_, {}};
  if (room_for(frames.size()) == frames.size()) [[likely]] {
    add({frames.size(), request.bytes});
    return grant;
  }
  const bool are_equal = request.bytes == frames.size() * request.longest;
  for (grant.frames = 0; grant.frames < frames.size();) {
    dequeue_frames();
    const std::span<const Arrival> rest = frames.subspan(grant.frames);
    std::size_t count = room_for(rest.size());
    if (count == 0 && !admits_one(request, request.frame_cost.charge(rest[0].length))) break;
    count = std::max<std::size_t>(count, 1);
    add({count, are_equal ? count * request.longest : charge_of(rest.first(count), request.frame_cost)});
    grant.frames += count;
  }
  grant.queued = queued_;
  return grant;
}

}  // namespace linksmith::pipeline
