// Captures that clients start on a running network. Each goes down a pipe as pcap, and what the client is too
// slow for is counted and left out.
#pragma once

#include <future>
#include <list>
#include <memory>
#include <vector>

#include "runtime/emulator/worker_set.h"

namespace linksmith::inline control {

// For one thread. The worker_set must run for as long as there is a capture.
class LiveCaptures : Immovable {
 public:
  class Capture;

  // `cpus` are for the threads that write.
  LiveCaptures(WorkerSet& worker_set, std::vector<unsigned> cpus)
      : worker_set_(worker_set), cpus_(std::move(cpus)) {}

  // Of the frames that the directions send, or take in. It ends with its last owner. `reading_end` is set.
  std::shared_ptr<Capture> start(std::vector<std::uint32_t> directions, bool taken_in,
                                 Descriptor& reading_end);
  // So far.
  static std::uint64_t frames_lost(const Capture& capture);

 private:
  void watch(const Capture& capture, bool on);
  void end(Capture* capture);

  WorkerSet& worker_set_;
  std::vector<unsigned> cpus_;
  std::size_t running_ = 0;
  std::list<std::future<void>> ending_;  // they write what is left, without holding up the thread
};

}  // namespace linksmith::inline control
