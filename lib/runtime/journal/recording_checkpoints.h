// Saves a live run's recording as it grows, so that a run that is killed leaves what it had decided.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/journal/recording.h"

namespace linksmith::inline journal {

// It passes decisions on to a recorder, which is its alone until it is destroyed.
class RecordingCheckpoints final : public EventSink {
 public:
  // The first two must outlive it. Its thread runs on `cpus`.
  RecordingCheckpoints(const Recording& recording, Recorder& recorder, const Topology& topology,
                       std::vector<unsigned> cpus);

  void take(const Event& event, Bytes frame) noexcept override {
    const std::scoped_lock lock(mutex_);
    recorder_.take(event, frame);
  }

 private:
  void keep_saving(const Recording& recording, const Topology& topology, const std::stop_token& stop);

  Recorder& recorder_;
  std::mutex mutex_;
  std::condition_variable_any stopping_;
  std::jthread thread_;
};

}  // namespace linksmith::inline journal
