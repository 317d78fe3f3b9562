#include "model/topology/schedule.h"

namespace linksmith::inline topology {
namespace {

// An event that only rewinds sets no keys and may name no link, so it has no targets.
std::vector<Target> changes_of(const ScheduledChange& event, const Targets& targets) {
  return event.action.change.keys.empty() ? std::vector<Target>{} : targets.of(event.action);
}

}  // namespace

std::map<Duration, std::set<std::uint32_t>> changes_by_time(const Topology& topology) {
  std::map<Duration, std::set<std::uint32_t>> changes;
  const Targets targets(topology);
  for (const ScheduledChange& event : topology.events) {
    for (const Target& target : changes_of(event, targets)) changes[event.at].insert(target.direction);
  }
  return changes;
}

const Topology& Timeline::at(Duration time) {
  for (; past_ < events_.size() && events_[past_].at <= time; ++past_) {
    for (const Target& target : changes_of(events_[past_], targets_))
      target.change.apply_to(state_.shaping_at(target.direction));
  }
  return state_;
}

Topology frozen_at(Topology topology, Duration time) {
  for (ScheduledChange& event : topology.events)
    event.at = event.at <= time ? Duration::zero() : std::chrono::years(1);
  return topology;
}

}  // namespace linksmith::inline topology
