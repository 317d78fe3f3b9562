#include "runtime/journal/recording_checkpoints.h"

#include "core/machine.h"

namespace linksmith::inline journal {

RecordingCheckpoints::RecordingCheckpoints(const Recording& recording, Recorder& recorder,
                                           const Topology& topology, std::vector<unsigned> cpus)
    : recorder_(recorder),
      thread_([this, &recording, topology, cpus = std::move(cpus)](const std::stop_token& stop) {
        set_thread_affinity(cpus);
        keep_saving(recording, topology, stop);
      }) {}

void RecordingCheckpoints::keep_saving(const Recording& recording, const Topology& topology,
                                       const std::stop_token& stop) {
  constexpr Duration shortest_rest = std::chrono::milliseconds(200);
  std::uint64_t saved = 0;
  for (Duration rest = shortest_rest;;) {
    std::unique_lock lock(mutex_);
    if (stopping_.wait_for(lock, stop, rest, [&] { return stop.stop_requested(); })) return;
    if (std::exchange(saved, recorder_.taken()) == recorder_.taken()) continue;
    const Time start = machine_time();
    try {
      Tracks tracks = recorder_.tracks();
      lock.unlock();
      recording.save_so_far(topology, std::move(tracks));
    } catch (const std::exception&) {
      // The final save reports any lasting error, such as a full disk.
      saved = 0;
    }
    // Each save rewrites the whole recording, so a large recording is saved less often.
    rest = std::max(shortest_rest, 10 * (machine_time() - start));
  }
}

}  // namespace linksmith::inline journal
