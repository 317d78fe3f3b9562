// A recording is a folder with a run's random decisions as patterns, and a topology that uses those patterns
// in place of random effects. It also has copies of the user's patterns and traces, so it can be moved.
#pragma once

#include <filesystem>

#include "core/immovable.h"
#include "model/result/run_result.h"
#include "model/topology/topology.h"
#include "runtime/journal/recorder.h"

namespace linksmith::inline journal {

// Removes the per-packet random effects (loss, duplication, corruption, reordering and jitter), also from
// rules, events and triggers. Patterns are kept.
void remove_random_effects(Topology& topology);

class Recording : Immovable {
 public:
  // Makes the folder. Throws an InputError if it cannot be written, or already holds a topology.
  explicit Recording(std::filesystem::path folder);
  // Removes the folder if the constructor created it and nothing was saved.
  ~Recording();

  std::filesystem::path topology_path() const { return folder_ / "topology.yaml"; }

  // Only the directions in `result` were recorded. The other directions keep their random effects.
  void save(Topology topology, Recorder& recorder, const RunResult& result) const;
  // Saves a checkpoint during a live run. A later save replaces it, file by file.
  void save_so_far(Topology topology, Tracks tracks) const;

 private:
  std::filesystem::path folder_;
  bool made_ = false;
};

}  // namespace linksmith::inline journal
