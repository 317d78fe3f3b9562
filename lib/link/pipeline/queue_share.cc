#include "link/pipeline/queue_share.h"

#include <algorithm>

namespace linksmith::pipeline {

void QueueShare::tune(Time now, std::uint64_t pace, std::uint64_t burst, bool has_frame_rates) noexcept {
  pace_ = pace;
  refused_at_ = never;
  is_active_ = pace != unlimited_rate || has_frame_rates;
  ledger_->tune(now, rate(), burst, !is_active_);
  if (is_active_) return;
  gaps_.clear();
  work_per_byte_ = 0;
}

std::uint64_t QueueShare::work_per_byte_at(std::uint64_t frame_rate) const noexcept {
  if (frame_rate == own_value && pace_ != unlimited_rate) return byte_cost;
  if (frame_rate >= unlimited_rate) return 0;
  return static_cast<std::uint64_t>(
      std::min<Uint128>(Uint128{byte_cost} * rate() / std::max<std::uint64_t>(frame_rate, 1), unbounded));
}

std::size_t QueueShare::claim(Time now, std::span<const Arrival> frames, const FrameCost& frame_cost,
                              bool are_equal, std::uint32_t longest, std::uint64_t frame_rate,
                              const QueueLimit& limit) noexcept {
  // The rest of a burst that has filled the queue need not ask again.
  const std::uint32_t charged = frame_cost.charge(frames[0].length);
  if (now == refused_at_ && found_.frames != 0 && !limit.admits(found_, charged)) return 0;
  const std::uint64_t bytes = are_equal ? frames.size() * charged : charge_of(frames, frame_cost);
  work_per_byte_ = work_per_byte_at(frame_rate);
  const QueueLedger::Grant grant =
      ledger_->admit({now, frames, frame_cost, bytes, longest, work_per_byte_, limit, pool_});
  if (grant.frames != frames.size()) {
    refused_at_ = now;
    found_ = grant.queued;
  }
  if (grant.frames == 0) return 0;
  join_lateness_.add(grant.time - now, grant.frames);
  const Uint128 work = grant.start - std::min(grant.start, std::max(end_, grant.done));
  // Without memory for the gap there is none for the frames either, and their loss invalidates the run.
  if (work != 0 || (grant.time > now && end_ <= grant.done)) gaps_.push_back({joined_, grant.time, work});
  end_ = grant.start;
  return grant.frames;
}

QueueShare::Sifting::Sifting(QueueShare& share, std::uint64_t backlog) noexcept
    : share_(share), earlier_(std::move(share.gaps_)), passed_(share.joined_ -= backlog) {}

void QueueShare::Sifting::next(bool stays, std::uint32_t unsent) noexcept {
  for (; !earlier_.empty() && earlier_.front().before <= passed_; earlier_.pop_front())
    share_.gaps_.push_back({share_.joined_, earlier_.front().from, earlier_.front().work});
  ++passed_;
  if (stays) ++share_.joined_;
  if (!stays && share_.is_active_)
    share_.gaps_.push_back({share_.joined_, {}, Uint128{unsent} * share_.work_per_byte_at(own_value)});
}

}  // namespace linksmith::pipeline
