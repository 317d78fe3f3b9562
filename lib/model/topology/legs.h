// Splits a LAN's member-to-member settings between a member's up leg and down leg.
#pragma once

#include <array>

#include "link/shaping.h"

namespace linksmith::inline topology {

// Returns {up, down}. Each leg gets half the delay, and a random loss such that both together give the total.
// Effects that must apply once per packet, such as jitter, burst loss and patterns, go on the up leg. All
// other keys are the same on both legs.
std::array<Change, 2> split_over_legs(const Change& change);
// Also marks delay and loss that come from a pattern or a trigger as end-to-end. `lan` is the LAN's name.
std::array<Shaping, 2> split_over_legs(const Shaping& shaping, const std::string& lan);

}  // namespace linksmith::inline topology
