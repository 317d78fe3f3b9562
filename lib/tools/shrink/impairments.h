// Lists a run's per-packet impairments, and builds a topology that reproduces any subset of them.
#pragma once

#include <span>

#include "model/topology/topology.h"

namespace linksmith::shrink {

// One hit of a pattern.
struct Impairment {
  std::size_t track;
  std::uint64_t position;
  std::uint64_t value = 0;

  auto operator<=>(const Impairment&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

// Sorted by track, and then by position.
using Impairments = std::vector<Impairment>;

// One pattern of the recording, and the direction and rule to which it applies.
struct Track {
  std::size_t direction;
  std::optional<std::size_t> rule;
  PatternUse use;
  // Tracks with equal `counter` number the same packets. nullopt for a time-driven pattern.
  std::optional<std::size_t> counter;
};

// The topology without random effects, and without patterns that lose, duplicate, corrupt, reorder or jitter.
Topology unimpaired(Topology topology);

class ImpairedRun {
 public:
  // `packets` has each direction's packet count, and `duration` is the run's length. Pattern hits beyond them
  // are ignored. Throws a RunError if there are too many impairments.
  ImpairedRun(const Topology& recorded, std::span<const std::uint64_t> packets, Duration duration);
  // For a sweep: has no impairments, and a single loss track on `direction`.
  ImpairedRun(const Topology& topology, std::size_t direction);

  const Topology& rest() const noexcept { return rest_; }
  const std::vector<Track>& tracks() const noexcept { return tracks_; }
  const Impairments& all() const noexcept { return all_; }

  // Writes a topology.yaml with only the impairments in `some`, and the files that it needs. Returns its
  // path.
  std::filesystem::path save(const Impairments& some, const std::filesystem::path& folder) const;

 private:
  void add_track(Track track, std::uint64_t last_position);

  Topology rest_;
  std::vector<Track> tracks_;
  Impairments all_;
};

}  // namespace linksmith::shrink
