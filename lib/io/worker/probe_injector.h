// The task that sends occasional probes through each of a worker's directions while the network is in use. It
// runs on that worker's thread.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "io/worker/probe_watch.h"
#include "io/worker/worker.h"
#include "link/pipeline/timer_queue.h"

namespace linksmith::inline worker {

class ProbeInjector final : public PollTask, InternalProbeSink {
 public:
  // `routes` covers the whole network, and `directions` lists this worker's. `interval` is the minimum time
  // between two probes in one direction. The worker must outlive the injector.
  ProbeInjector(Worker& worker, std::span<const Route> routes, std::span<const std::uint32_t> directions,
                Duration interval);

  Time poll(Time now) noexcept override;

  // Call these four only from a ControlCall on the worker, or while the worker is stopped.
  void add(const DirectionSettings& settings);
  void turn(std::uint32_t direction, bool on) noexcept { contexts_.find(direction)->second.is_on = on; }
  const ProbeWatch& watch(std::uint32_t direction) const noexcept {
    return contexts_.find(direction)->second.watch;
  }
  // Installs a direction's patterns after a live change. The caller gets the old list, to free on
  // its own thread.
  void swap_patterns(std::uint32_t direction, std::vector<PatternUse>& patterns) noexcept {
    contexts_.find(direction)->second.shaping.patterns.swap(patterns);
  }

 private:
  struct DirectionContext : pipeline::TimerEntry {
    std::uint32_t index = 0;
    bool is_on = true;
    Shaping shaping;
    DrawStream draws;
    std::uint64_t turns = 0;
    ProbeWatch watch;
  };

  void probe(DirectionContext& context, Time now) noexcept;
  void take(Bytes frame, Time due) noexcept override;

  Worker& worker_;
  Duration interval_;
  std::int64_t network_size_;
  std::map<std::uint32_t, DirectionContext> contexts_;
  pipeline::TimerQueue<DirectionContext> timer_queue_;
  Time last_turn_ = never;
};

}  // namespace linksmith::inline worker
