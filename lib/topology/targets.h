// Finds the directions that a trigger, an event or a command names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "topology/topology.h"

namespace linksmith {

struct Selection {
  std::vector<std::uint32_t> directions;  // indices into Topology::directions()
  bool whole_lan = false;                 // so that keys are from member to member
};

// `name` is a link's, a LAN's, or LAN/MEMBER. Throws an InputError without a place if there is none.
Selection select_directions(const Topology& topology, const std::string& name, Action::Sides sides);

struct Target {
  std::uint32_t direction;
  Change change;
};

// Both throw an InputError with the action's place. The first is for an action that names its link.
std::vector<Target> targets_of(const Action& action, const Topology& topology);
// For a trigger of `source`.
std::vector<Target> targets_of(Action action, const LinkDirection& source, const Topology& topology);

}  // namespace linksmith
