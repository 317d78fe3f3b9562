// Turns a topology into the settings of the pipelines that carry its directions.
#pragma once

#include <span>
#include <vector>

#include "link/settings.h"
#include "model/topology/topology.h"

namespace linksmith::inline model {

// Internal keys that users cannot set. They track the opposite direction's delay, to size queues by the RTT.
inline constexpr Change::Key placed_round_trip_key{
    "placed_round_trip",
    [](Conditions& to, const Conditions& from) { to.placed_round_trip = from.placed_round_trip; }};
inline constexpr Change::Key return_delay_key{
    "return_delay", [](Conditions& to, const Conditions& from) { to.return_delay = from.return_delay; }};

// The result, and `taps` unless it is empty, are indexed like Topology::directions(). The seed must be set.
std::vector<DirectionSettings> settings_for(const Topology& topology, std::span<const Taps> taps = {});

}  // namespace linksmith::inline model
