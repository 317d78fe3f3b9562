// Finds the directions that a trigger, an event or a command names.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/topology/topology.h"

namespace linksmith::inline topology {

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

// Looks up the links of many actions. The topology's links must outlive it, and keep their names and order.
class Targets {
 public:
  explicit Targets(const Topology& topology);

  // As select_directions().
  Selection select(const std::string& name, Action::Sides sides) const;

  // Both throw an InputError with the action's place. The first is for an action that names its link.
  std::vector<Target> of(const Action& action) const;
  // For a trigger of `source`.
  std::vector<Target> of(Action action, const LinkDirection& source) const;

 private:
  std::span<const Link> links_;
  std::map<std::string, std::vector<std::uint32_t>> by_name_;  // and a LAN's members by their ids
};

}  // namespace linksmith::inline topology
