// Shares out what is said of a LAN, from member to member, between a member's up and down legs.
#pragma once

#include <array>

#include "link/shaping.h"

namespace linksmith::inline topology {

// Each leg gets half of the delay and its part of a random loss. What should happen to a packet once, such as
// jitter, loss in bursts or a pattern, happens on the up leg. All else is the same on both.
std::array<Change, 2> split_over_legs(const Change& change);
// A delay or a loss that a pattern or a trigger gives is marked as being from end to end. `lan` is the LAN's
// name.
std::array<Shaping, 2> split_over_legs(const Shaping& shaping, const std::string& lan);

}  // namespace linksmith::inline topology
