// Everything that a run writes apart from its result: the packet log, captures and a recording.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "link/events.h"
#include "model/result/run_result.h"
#include "model/topology/topology.h"
#include "runtime/journal/rotating_file.h"

namespace linksmith::inline journal {

class AsyncSink;

struct JournalOptions {
  std::optional<std::filesystem::path> packet_log;
  std::optional<std::filesystem::path> capture_sent;
  std::optional<std::filesystem::path> capture_taken_in;
  std::optional<std::filesystem::path> record;
  Rotation rotation;
  std::vector<bool> captured;  // for each direction
  // The CPUs for a live run's writer threads. If empty, events are written synchronously.
  std::vector<unsigned> cpus;
  std::size_t workers = 1;  // in a live run; each gets its own taps from Taps::for_worker()
  Duration to_unix_time{};
  // An alternative to the files in a live run. This sink receives every frame's events in each direction,
  // with the frame's headers.
  EventSink* observer = nullptr;
  std::size_t observer_ring_bytes = 0;
};

class Journal : Immovable {
 public:
  // Throws an InputError for an output that cannot be written, or that is one of `others`, the command's
  // other files.
  Journal(const Topology& topology, const JournalOptions& options, std::vector<std::filesystem::path> others);
  ~Journal();

  // The taps, indexed by direction.
  const std::vector<Taps>& taps() const noexcept { return taps_; }

  // Call after all directions have stopped. Completes the files, and adds their counts of written and lost
  // entries to `result`.
  void finish(RunResult& result);

 private:
  struct Stream;
  struct Decisions;

  void finish_recording(RunResult& result);

  const Topology& topology_;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::unique_ptr<Decisions> decisions_;
  std::unique_ptr<AsyncSink> observed_;
  std::vector<Taps> taps_;
};

// For each direction, whether --capture-link selects it. An empty `links` selects all. Throws an InputError.
std::vector<bool> captured_directions(const Topology& topology, std::span<const std::string> links);

}  // namespace linksmith::inline journal
