// What was done to single packets in a run, as a list from which any part can be made a topology again.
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

// In order.
using Impairments = std::vector<Impairment>;

// The pattern that some of them belong to.
struct Track {
  std::size_t direction;
  std::optional<std::size_t> rule;
  PatternUse use;
  // Tracks with the same one count the same packets. Nothing for one that counts time.
  std::optional<std::size_t> counter;
};

// The same network without chance, and without the patterns that lose, duplicate, corrupt, reorder or jitter.
Topology unimpaired(Topology topology);

class Dissection {
 public:
  // `packets` is how many each direction had, and `duration` how long the run took: no hit past those counts.
  // Throws a RunError if there are too many.
  Dissection(const Topology& recorded, std::span<const std::uint64_t> packets, Duration duration);
  // With one track, which loses packets of that direction, and no impairments.
  Dissection(const Topology& topology, std::size_t direction);

  const Topology& rest() const noexcept { return rest_; }
  const std::vector<Track>& tracks() const noexcept { return tracks_; }
  const Impairments& all() const noexcept { return all_; }

  // Writes topology.yaml with those impairments alone, and every file that it needs. Returns its path.
  std::filesystem::path save(const Impairments& some, const std::filesystem::path& folder) const;

 private:
  void add_track(Track track, std::uint64_t last_position);

  Topology rest_;
  std::vector<Track> tracks_;
  Impairments all_;
};

}  // namespace linksmith::shrink
