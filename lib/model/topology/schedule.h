// The states that a topology's events take it through.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "core/immovable.h"
#include "model/topology/targets.h"

namespace linksmith::inline topology {

// The directions whose keys are set at each time.
std::map<Duration, std::set<std::uint32_t>> changes_by_time(const Topology& topology);

class Timeline : Immovable {
 public:
  explicit Timeline(Topology topology)
      : state_(std::move(topology)), events_(std::exchange(state_.events, {})) {}

  // With the keys that the events up to `time` give it, and no events. Times must not fall.
  const Topology& at(Duration time);

 private:
  Topology state_;
  std::vector<ScheduledChange> events_;
  Targets targets_{state_};
  std::size_t past_ = 0;
};

// With the events up to `time` at time 0, and the others too late ever to happen. A network that is built
// from it gets to that state by its own schedule, and stays there.
Topology halted_at(Topology topology, Duration time);

}  // namespace linksmith::inline topology
