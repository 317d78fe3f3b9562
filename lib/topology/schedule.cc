#include "topology/schedule.h"

#include "topology/targets.h"

namespace linksmith {
namespace {

// A rewind of all links names none.
std::vector<Target> changes_of(const ScheduledChange& event, const Topology& topology) {
  return event.action.change.keys.empty() ? std::vector<Target>{} : targets_of(event.action, topology);
}

}  // namespace

std::map<Duration, std::set<std::uint32_t>> changes_by_time(const Topology& topology) {
  std::map<Duration, std::set<std::uint32_t>> changes;
  for (const ScheduledChange& event : topology.events) {
    for (const Target& target : changes_of(event, topology)) changes[event.at].insert(target.direction);
  }
  return changes;
}

const Topology& Timeline::at(Duration time) {
  for (; past_ < events_.size() && events_[past_].at <= time; ++past_) {
    for (const Target& target : changes_of(events_[past_], state_))
      target.change.apply_to(state_.shaping_at(target.direction));
  }
  return state_;
}

Topology halted_at(Topology topology, Duration time) {
  for (ScheduledChange& event : topology.events)
    event.at = event.at <= time ? Duration::zero() : std::chrono::years(1);
  return topology;
}

}  // namespace linksmith
