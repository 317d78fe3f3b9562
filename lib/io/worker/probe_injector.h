// The task that keeps a few probes crossing every direction of a worker while the network is in use. It takes
// its turns on that worker's thread.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "io/worker/probe_watch.h"
#include "io/worker/worker.h"
#include "link/pipeline/agenda.h"

namespace linksmith::inline worker {

class ProbeInjector final : public PollTask, ProbeTaker {
 public:
  // `routes` are the network's, and `directions` the worker's. `interval` is the least from probe to probe in
  // one direction. The worker must outlive it.
  ProbeInjector(Worker& worker, std::span<const Route> routes, std::span<const std::uint32_t> directions,
                Duration interval);

  Time poll(Time now) noexcept override;

  // These are for an call of the worker's, or for when it does not run.
  const ProbeWatch& watch(std::uint32_t direction) const noexcept {
    return lanes_.find(direction)->second.watch;
  }
  // After a change, which may have brought other patterns. The list that it gets back can be freed elsewhere.
  void swap_patterns(std::uint32_t direction, std::vector<PatternUse>& patterns) noexcept {
    lanes_.find(direction)->second.shaping.patterns.swap(patterns);
  }

 private:
  struct Lane : pipeline::Appointment {
    std::uint32_t index = 0;
    Shaping shaping;
    DrawStream draws;
    std::uint64_t turns = 0;
    ProbeWatch watch;
  };

  void probe(Lane& lane, Time now) noexcept;
  void take(Bytes frame) noexcept override;

  Worker& worker_;
  Duration interval_;
  std::int64_t network_size_;
  std::map<std::uint32_t, Lane> lanes_;
  pipeline::Agenda<Lane> agenda_;
  Time last_turn_ = never;
};

}  // namespace linksmith::inline worker
