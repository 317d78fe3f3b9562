#include "io/probe/stream_run.h"

#include <algorithm>
#include <utility>

namespace linksmith::inline probe {
namespace {

using namespace std::chrono_literals;

// A sender that is later than this was descheduled. An ordinary wake-up from sleep is quicker.
constexpr Duration notable_lateness = 200us;

}  // namespace

StreamResult::StreamResult(Sending sending, Receiving receiving)
    : Sending(std::move(sending)), Receiving(std::move(receiving)) {
  overrun = overrun || spilled;
  for (ProbeTimes& probe : times) {
    if (probe.sequence < departures.size() && departures[probe.sequence] != never)
      probe.sent = departures[probe.sequence];
  }
}

StreamRun::StreamRun(const StreamPlan& plan, std::uint32_t id)
    : plan_(plan),
      id_(id),
      closing_interval_(plan_.closing_interval),
      sending_{.departures = std::vector(plan_.one_way ? plan_.count : 0, never)},
      arrived_(plan_.count),
      times_(plan_.timed ? plan_.count : 0) {
  if (plan_.inspected) order_.reserve(3 * std::size_t{plan_.count});
}

Time StreamRun::begin(Time now) noexcept { return next_send_ = now + plan_.start; }

Probe StreamRun::send(Time now) noexcept {
  const Probe probe{id_, sent_++, now};
  if (probe.sequence == 0) first_sent_ = last_sent_ = now;
  if (probe.sequence < plan_.count) {
    const Duration late = now - std::max(next_send_, last_sent_);
    if (late > notable_lateness) lost_time_ += late;
    last_sent_ = now;
  }
  if (sent_ > plan_.count) {
    next_send_ = now + closing_interval_;
    closing_interval_ += closing_interval_ / 16;
  } else if (sent_ == plan_.count) {
    next_send_ = now + plan_.settle + from_seconds(plan_.interval);
    closing_from_.store(next_send_, std::memory_order_relaxed);
  } else if (plan_.saturates) {
    next_send_ = first_sent_ + from_seconds(plan_.interval * (std::max(sent_, plan_.lead) - plan_.lead));
  } else {
    next_send_ =
        sent_ < plan_.lead ? now : now + from_seconds(plan_.interval * (sent_ == plan_.lead ? sent_ : 1));
  }
  if (sent_ == 1) next_send_ += plan_.opening;
  if (sent_ >= plan_.count && sent_ - plan_.count >= plan_.most_closing) next_send_ = never;
  return probe;
}

void StreamRun::note_departure(Time time) noexcept {
  if (sent_ <= sending_.departures.size()) sending_.departures[sent_ - 1] = time;
}

void StreamRun::receive(const Probe& probe, Time now) noexcept {
  last_heard_ = now;
  reordered_ = reordered_ || probe.sequence < highest_;
  highest_ = std::max(highest_, probe.sequence);
  least_transit_ = std::min(least_transit_, now - probe.sent);
  most_transit_ = std::max(most_transit_, now - probe.sent);
  if (probe.sequence >= plan_.count) {
    closed_at_ = std::min(closed_at_, now);
    return;
  }
  if (order_.size() < order_.capacity()) order_.push_back(probe.sequence);
  if (arrived_[probe.sequence]) {
    ++copies_;
    return;
  }
  overtaken_ += probe.sequence < std::exchange(latest_, probe.sequence) ? 1U : 0U;
  arrived_[probe.sequence] = true;
  ++arrivals_;
  if (plan_.timed) times_[probe.sequence] = {probe.sent, now, probe.sequence};
}

void StreamRun::expect_no_more(Time now) noexcept {
  closing_from_.store(now + plan_.settle + from_seconds(plan_.interval), std::memory_order_relaxed);
}

void StreamRun::review(Time now, Time draining) noexcept {
  const Time closing_from = closing_from_.load(std::memory_order_relaxed);
  bool over = plan_.routed && arrivals_ != 0;
  if (closing_from != never) {
    // On a path that reorders, a closing probe can overtake the last counted ones.
    const Duration stragglers = reordered_ ? 2 * (most_transit_ - least_transit_) : Duration::zero();
    const bool closed = closed_at_ != never && now >= closed_at_ + stragglers;
    // An inspected stream keeps waiting, since a duplicate of the last probe may still arrive.
    const bool complete = arrivals_ == plan_.count && !plan_.inspected;
    const bool passed =
        plan_.most_closing == 0 && arrivals_ != 0 && now > closing_from &&
        now > last_heard_ + from_seconds(plan_.interval * (plan_.count - highest_)) + plan_.settle + 20ms;
    // A network with a loop never drains.
    draining = std::min(draining, closing_from + 60s);
    over = over || closed || complete || passed ||
           now > std::max({closing_from, last_heard_, draining}) + plan_.patience;
  }
  if (over) finished_.store(true, std::memory_order_relaxed);
}

Sending StreamRun::sending() const {
  Sending sending = sending_;
  sending.frames_sent = sent_;
  sending.sending_time = last_sent_ - first_sent_;
  if (lost_time_ > 0s) sending.paused = to_seconds(lost_time_) / to_seconds(sending.sending_time);
  return sending;
}

Receiving StreamRun::receiving() const {
  Receiving receiving{.arrived = arrived_,
                      .order = order_,
                      .heard = arrivals_ != 0 || closed_at_ != never,
                      .settled = arrivals_ == plan_.count || closed_at_ != never,
                      .copies = copies_,
                      .overtaken = overtaken_};
  for (std::size_t sequence = 0; sequence < times_.size(); ++sequence) {
    if (arrived_[sequence]) receiving.times.push_back(times_[sequence]);
  }
  return receiving;
}

}  // namespace linksmith::inline probe
