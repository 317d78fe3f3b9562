// Computes how a control command or a reloaded file changes the topology of a running network.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "model/reader.h"

namespace linksmith::inline model {

struct TopologyRevision {
  // The new topology. A pattern that should keep its position shares its Pattern object with the old one.
  Topology topology;
  std::vector<Change> changes{2 * topology.links.size()};  // by direction
  std::set<std::uint32_t> new_patterns{};  // directions whose patterns, rules or seed may differ
  bool rewires = false;                    // whether triggers or events may differ
  std::vector<std::string> notes{};
};

// In both revise functions, `current` must hold the keys now in effect and the seed. Both throw an
// InputError.

// Applies `flags` to `link`. File names in the flags are relative to `directory`.
TopologyRevision revise_by_flags(const Topology& current, const std::string& link, Action::Sides sides,
                                 const std::vector<LinkFlag>& flags, const std::filesystem::path& directory);
// Changes to the keys of `file`, after applying its events up to `elapsed`. The file may differ from
// `current` only in shaping, events and seed.
TopologyRevision revise_by_file(const Topology& current, Topology file, Duration elapsed);

// Removes the events up to `elapsed`, and moves the remaining events earlier by that time (in whole ms).
Topology without_past_events(Topology topology, Duration elapsed);

// Returns a string that is equal for two changes if they have the same effect.
std::string fingerprint_of(const Change& change);

}  // namespace linksmith::inline model
