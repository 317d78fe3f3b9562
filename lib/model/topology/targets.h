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
  bool whole_lan = false;                 // if set, keys are member-to-member and must be split over the legs
};

// `name` is a link, a LAN or LAN/MEMBER. Throws an InputError without a source location if it is unknown.
Selection select_directions(const Topology& topology, const std::string& name, Action::Sides sides);

struct Target {
  std::uint32_t direction;
  Change change;
};

// An index of links by name, for resolving many actions. The topology's links must outlive the index and keep
// their names and order.
class Targets {
 public:
  explicit Targets(const Topology& topology);

  // As select_directions().
  Selection select(const std::string& name, Action::Sides sides) const;

  // Both overloads throw an InputError with the action's source location. This one needs `action.link` set.
  std::vector<Target> of(const Action& action) const;
  // For a trigger on `source`. An action that names no link applies to `source`'s link.
  std::vector<Target> of(Action action, const LinkDirection& source) const;

 private:
  std::span<const Link> links_;
  std::map<std::string, std::vector<std::uint32_t>> by_name_;  // also has LAN members, by Link::id()
};

}  // namespace linksmith::inline topology
