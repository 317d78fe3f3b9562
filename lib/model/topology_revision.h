// Computes how a control command or a reloaded file changes the topology of a running network.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/link_revision.h"
#include "model/reader.h"

namespace linksmith::inline model {

struct TopologyRevision {
  // The new topology. A pattern that should keep its position shares its Pattern object with the old one. A
  // link that is new comes at the end, and its changes start from its place: see link_revision.h.
  Topology topology;
  std::vector<Change> changes{2 * topology.links.size()};  // by direction
  std::set<std::uint32_t> new_patterns{};  // directions whose patterns, rules or seed may differ
  bool rewires = false;                    // whether triggers or events may differ
  std::vector<std::string> notes{};
  // The rules that a command has named, by direction. Their keys may differ.
  std::map<std::uint32_t, std::set<std::string>> named_rules{};
};

// In the revise functions, `current` must hold the keys now in effect and the seed. They throw an
// InputError.

// Applies `flags` to the links and rules that `link` names. File names in the flags are relative to
// `directory`.
TopologyRevision revise_by_flags(const Topology& current, const std::string& link, Action::Sides sides,
                                 const std::vector<LinkFlag>& flags, const std::filesystem::path& directory);
// Adds the rule `name`, such as wan/lyon. `flags` may have `match` and `bypass`, and `before` names the rule
// that it goes ahead of.
TopologyRevision revise_by_adding(const Topology& current, const std::string& name, Action::Sides sides,
                                  const std::vector<LinkFlag>& flags,
                                  const std::optional<std::string>& before,
                                  const std::filesystem::path& directory);
TopologyRevision revise_by_adding_link(const Topology& current, const std::string& name, LinkWiring wiring,
                                       Action::Sides sides, const std::vector<LinkFlag>& flags,
                                       const std::filesystem::path& directory);
// Removes rules and VLAN links, and the events that name only those.
TopologyRevision revise_by_removing(const Topology& current, const std::string& names, Action::Sides sides);
// Changes to the keys of `file`, after applying its events up to `elapsed`. The file may differ from
// `current` only in shaping, trunks, VLAN links, events and seed.
TopologyRevision revise_by_file(const Topology& current, Topology file, Duration elapsed);

// Removes the events up to `elapsed`, and moves the remaining events earlier by that time (in whole ms).
Topology without_past_events(Topology topology, Duration elapsed);

// For the revise functions: generates the new random patterns, checks the triggers, and keeps the unchanged
// patterns running. Those in `restarted`, by direction and the name of their rule, start again all the same.
using RestartedPatterns = std::set<std::pair<std::uint32_t, std::string>>;
void update_patterns(TopologyRevision& revision, const Topology& current, const RestartedPatterns& restarted);

// For the revise functions: fills in the change that takes a direction from `current` to the new topology.
void note_differences(TopologyRevision& revision, const Topology& current, std::uint32_t index);

// Returns a string that is equal for two changes if they have the same effect.
std::string fingerprint_of(const Change& change);

}  // namespace linksmith::inline model
