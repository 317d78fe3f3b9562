// Computes the state of a topology at a given time from its scheduled events.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "core/immovable.h"
#include "model/topology/targets.h"

namespace linksmith::inline topology {

// Maps each event time to the directions whose keys are set then. A repeating event counts twice.
std::map<Duration, std::set<std::uint32_t>> changes_by_time(const Topology& topology);

// Applies the events that happen after `after` and by `time`, in the order in which they last do.
void apply_events(Topology& topology, std::span<const ScheduledChange> events, const Targets& targets,
                  Duration after, Duration time);

class Timeline : Immovable {
 public:
  explicit Timeline(Topology topology)
      : state_(std::move(topology)), events_(std::exchange(state_.events, {})) {}

  // Returns the topology with the events up to `time` applied and no event list. `time` must never decrease.
  const Topology& at(Duration time);

 private:
  Topology state_;
  std::vector<ScheduledChange> events_;
  Targets targets_{state_};
  Duration past_{-1};
};

// Moves the events up to `time` to time 0, and postpones all later events by a year. A network built from the
// result reaches that state through its own events, and stays in it.
Topology frozen_at(Topology topology, Duration time);

}  // namespace linksmith::inline topology
