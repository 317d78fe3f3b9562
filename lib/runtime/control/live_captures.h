// Captures that clients start on a running network. Each is streamed as pcap through a pipe. If the client
// reads too slowly, frames are dropped and counted.
#pragma once

#include <future>
#include <list>
#include <memory>
#include <vector>

#include "report/live_stats.h"
#include "runtime/emulator/worker_set.h"

namespace linksmith::inline control {

// Not thread-safe. The workers must keep running for as long as any capture exists.
class LiveCaptures : Immovable {
 public:
  class Capture;

  // The writer threads run on `cpus`.
  LiveCaptures(WorkerSet& worker_set, std::vector<unsigned> cpus)
      : worker_set_(worker_set), cpus_(std::move(cpus)) {}

  // Captures the frames that the directions send or, with `taken_in`, receive. Sets `reading_end` to the
  // pipe. The capture stops when its last shared_ptr is released.
  std::shared_ptr<Capture> start(Selection selection, bool taken_in, Descriptor& reading_end);
  // The number of frames dropped so far.
  static std::uint64_t frames_lost(const Capture& capture);

 private:
  void watch(const Capture& capture, bool on);
  void end(Capture* capture);

  WorkerSet& worker_set_;
  std::vector<unsigned> cpus_;
  std::size_t running_ = 0;
  std::list<std::future<void>> ending_;  // stopped captures, which drain in the background
};

}  // namespace linksmith::inline control
