// Turns a topology into the settings of the pipelines that carry its directions.
#pragma once

#include <span>
#include <vector>

#include "link/settings.h"
#include "model/topology/topology.h"

namespace linksmith::inline model {

// No keys of the user's: they follow the delays of the opposite direction.
inline constexpr Change::Key placed_round_trip_key{
    "placed_round_trip",
    [](Conditions& to, const Conditions& from) { to.placed_round_trip = from.placed_round_trip; }};
inline constexpr Change::Key return_delay_key{
    "return_delay", [](Conditions& to, const Conditions& from) { to.return_delay = from.return_delay; }};

// In the order of Topology::directions(), as `taps` is unless it is empty. The topology must have its seed.
std::vector<DirectionSettings> settings_for(const Topology& topology, std::span<const Taps> taps = {});

}  // namespace linksmith::inline model
