// A folder with a run's decisions as patterns, and a topology in which they take the place of chance. It
// holds copies of the user's own patterns and traces too, so it can be moved.
#pragma once

#include <filesystem>

#include "core/immovable.h"
#include "model/result/run_result.h"
#include "model/topology/topology.h"
#include "runtime/journal/recorder.h"

namespace linksmith::inline journal {

// Takes away all that is drawn for each packet: loss, duplicates, corruption, reordering and jitter, also
// where a rule, an event or a trigger would set it. Patterns stay.
void remove_chance(Topology& topology);

class Recording : Immovable {
 public:
  // Makes the folder. Throws an InputError if it cannot be written, or already holds a topology.
  explicit Recording(std::filesystem::path folder);
  // Removes the folder again if it made it and nothing was saved.
  ~Recording();

  std::filesystem::path topology_path() const { return folder_ / "topology.yaml"; }

  // Only the directions in `result` were recorded; the others stay as they are.
  void save(Topology topology, Recorder& recorder, const RunResult& result) const;
  // For a live run that goes on. A later save replaces it, file by file.
  void save_so_far(Topology topology, Tracks tracks) const;

 private:
  std::filesystem::path folder_;
  bool made_ = false;
};

}  // namespace linksmith::inline journal
