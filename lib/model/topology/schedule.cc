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
    for (const Target& target : changes_of(event, targets)) {
      for (const Duration time : {event.at, event.at + event.every}) changes[time].insert(target.direction);
    }
  }
  return changes;
}

void apply_events(Topology& topology, std::span<const ScheduledChange> events, const Targets& targets,
                  Duration after, Duration time) {
  std::multimap<Duration, const ScheduledChange*> due;
  for (const ScheduledChange& event : events) {
    if (const std::optional<Duration> latest = event.latest_by(time); latest > after)
      due.emplace(*latest, &event);
  }
  for (const auto& [latest, event] : due) {
    for (const Target& target : changes_of(*event, targets)) target.apply_to(topology);
  }
}

const Topology& Timeline::at(Duration time) {
  apply_events(state_, events_, targets_, std::exchange(past_, time), time);
  return state_;
}

Topology frozen_at(Topology topology, Duration time) {
  std::ranges::stable_sort(topology.events, {}, [&](const ScheduledChange& event) {
    return event.latest_by(time).value_or(event.at);
  });
  for (ScheduledChange& event : topology.events) {
    event.at = event.at <= time ? Duration::zero() : std::chrono::years(1);
    event.every = {};
  }
  return topology;
}

}  // namespace linksmith::inline topology
