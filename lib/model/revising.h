// Works out what a command or a new file changes in the topology of a running network.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "model/reader.h"

namespace linksmith::inline model {

struct TopologyRevision {
  // A pattern that is to go on is the very same object.
  Topology topology;
  std::vector<Change> changes{2 * topology.links.size()};  // by direction
  std::set<std::uint32_t> new_patterns{};  // the directions whose patterns, rules or draws may be others
  bool rewires = false;                    // whether triggers or events may differ
  std::vector<std::string> notes{};
};

// `current` has the keys as they are now, and its seed. Both throw an InputError.

// Files are relative to `directory`.
TopologyRevision revise_by_flags(const Topology& current, const std::string& link, Action::Sides sides,
                                 const std::vector<LinkFlag>& flags, const std::filesystem::path& directory);
// To the file's keys, with its events up to `elapsed` applied. Only shaping, events and the seed may differ.
TopologyRevision revise_by_file(const Topology& current, Topology file, Duration elapsed);

// Without the events up to `elapsed`, and with the others as much earlier.
Topology from_then_on(Topology topology, Duration elapsed);

// Equal for changes that do the same.
std::string fingerprint_of(const Change& change);

}  // namespace linksmith::inline model
