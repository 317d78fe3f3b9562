#include "probe/stream_run.h"

#include <algorithm>

namespace linksmith {

StreamRun::StreamRun(StreamPlan plan, std::uint32_t id)
    : plan_(std::move(plan)),
      id_(id),
      closing_interval_(plan_.closing_interval),
      arrived_(plan_.count),
      times_(plan_.timed ? plan_.count : 0) {}

Time StreamRun::begin(Time now) noexcept { return next_send_ = now + plan_.start; }

void StreamRun::send(MutableBytes frame, Time now) noexcept {
  write_probe(frame, {id_, sent_, now});
  if (sent_++ == 0) first_sent_ = now;
  if (sent_ > plan_.count) {
    next_send_ = now + closing_interval_;
    closing_interval_ += closing_interval_ / 16;
  } else if (sent_ == plan_.count) {
    last_sent_ = now;
    next_send_ = now + plan_.settle + from_seconds(plan_.interval);
    closing_from_.store(next_send_, std::memory_order_relaxed);
  } else if (plan_.saturates) {
    next_send_ = first_sent_ + from_seconds(plan_.interval * (std::max(sent_, plan_.lead) - plan_.lead));
  } else {
    next_send_ = now + from_seconds(plan_.interval);
  }
}

void StreamRun::receive(const Probe& probe, Time now) noexcept {
  last_heard_ = now;
  if (probe.stream != id_) return;  // an earlier stream's: the path is still draining
  reordered_ = reordered_ || probe.sequence < highest_;
  highest_ = std::max(highest_, probe.sequence);
  least_transit_ = std::min(least_transit_, now - probe.sent);
  most_transit_ = std::max(most_transit_, now - probe.sent);
  if (probe.sequence >= plan_.count) {
    closed_at_ = std::min(closed_at_, now);
  } else if (!arrived_[probe.sequence]) {
    arrived_[probe.sequence] = true;
    ++arrivals_;
    if (plan_.timed) times_[probe.sequence] = {probe.sent, now};
  }
}

void StreamRun::review(Time now) noexcept {
  const Time closing_from = closing_from_.load(std::memory_order_relaxed);
  if (closing_from == never) return;
  // On a path that reorders, a closing probe can overtake the last counted ones.
  const Duration stragglers = reordered_ ? 2 * (most_transit_ - least_transit_) : Duration::zero();
  const bool closed = closed_at_ != never && now >= closed_at_ + stragglers;
  const bool silent = now > std::max(closing_from, last_heard_) + plan_.patience;
  if (arrivals_ == plan_.count || closed || silent) finished_.store(true, std::memory_order_relaxed);
}

StreamResult StreamRun::result() const {
  StreamResult result;
  result.arrived = arrived_;
  for (std::size_t sequence = 0; sequence < times_.size(); ++sequence) {
    if (arrived_[sequence]) result.times.push_back(times_[sequence]);
  }
  result.frames_sent = sent_;
  result.sending_time = last_sent_ - first_sent_;
  result.heard = arrivals_ != 0 || closed_at_ != never;
  result.settled = arrivals_ == plan_.count || closed_at_ != never;
  result.held_back = held_back_;
  return result;
}

}  // namespace linksmith
