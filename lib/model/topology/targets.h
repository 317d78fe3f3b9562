// Finds the directions and the rules that a trigger, an event or a command names.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/topology/topology.h"

namespace linksmith::inline topology {

struct Selected {
  std::uint32_t direction;  // an index into Topology::directions()
  std::uint16_t rule = 0;   // its number; 0 for the direction itself
  bool whole_lan = false;   // if set, keys are member-to-member and must be split over the legs
};

struct Target {
  std::uint32_t direction;
  Change change;
  std::uint16_t rule = 0;

  void apply_to(Topology& topology) const;
};

// An index of links by name, for resolving many actions. The topology's links must outlive the index and keep
// their names and order.
class Targets {
 public:
  explicit Targets(const Topology& topology);

  // `names` has one name, or several with commas between them. A name is a link, a LAN or LAN/MEMBER, and may
  // go on with a rule, as in wan/paris/voice. Each part may have a shell's wildcards. Throws an InputError
  // without a source location if a name matches nothing.
  std::vector<Selected> select(const std::string& names, Action::Sides sides) const;
  // The names in such a list.
  std::vector<std::string> split(const std::string& names) const;
  bool has(const std::string& name, Action::Sides sides) const;
  // As select(), for a command that takes no rules. `what` is the subject of the error message.
  std::vector<std::uint32_t> select_directions(const std::string& names, Action::Sides sides,
                                               std::string_view what) const;
  // Both overloads throw an InputError with the action's source location. This one needs `action.link` set.
  std::vector<Target> of(const Action& action) const;
  // For a trigger on `source`. An action that names no link applies to `source`'s link.
  std::vector<Target> of(Action action, const LinkDirection& source) const;

 private:
  void add_matches(const std::string& name, Action::Sides sides, std::vector<Selected>& found) const;
  [[noreturn]] void refuse(const std::string& name) const;

  std::span<const Link> links_;
  std::map<std::string, std::vector<std::uint32_t>> by_name_;  // also has LAN members, by Link::id()
};

// A name that selects this direction's rule and no other.
std::string name_of_rule(const Link& link, const FlowRule& rule);

// Fills in FlowRule::scheduled from the events and triggers, and checks that the rules can take those keys.
void note_scheduled_keys(Topology& topology);

}  // namespace linksmith::inline topology
