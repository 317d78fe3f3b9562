// Saves a live run's recording periodically, so that a killed run still leaves its decisions so far.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/journal/recording.h"

namespace linksmith::inline journal {

// Forwards decisions to a recorder. Nothing else may use the recorder until this object is destroyed.
class RecordingCheckpoints final : public EventSink {
 public:
  // `recording` and `recorder` must outlive this object. The saving thread runs on `cpus`.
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
