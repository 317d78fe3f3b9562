// Samples a running network's counters, to give both totals and figures for a recent window.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "report/live_stats.h"
#include "runtime/control/live_links.h"

namespace linksmith::inline control {

// The methods are thread-safe. The constructor's arguments must outlive this object.
class Monitor {
 public:
  Monitor(const Topology& topology, Emulator& emulator, LiveLinks& links);

  // Call it often. Once a second, it advances the start of the recent window.
  void tick(Time now);
  LiveStats stats();
  // Sets the failures outside the emulator so far, such as a failed start command. They invalidate the run.
  void set_faults(std::vector<std::string> faults);

 private:
  struct Sample {
    Time time;
    std::vector<DirectionCounters> lanes;
    // A direction that has sent nothing since the previous sample shares that sample's histogram.
    std::vector<std::shared_ptr<const LatenessHistograms>> lateness;
    std::vector<std::vector<std::uint64_t>> rule_bytes =
        decltype(rule_bytes)(lanes.size());  // by direction and id
  };

  Sample sample();

  const Topology& topology_;
  Emulator& emulator_;
  LiveLinks& links_;
  std::mutex mutex_;
  Sample older_;
  Sample newer_;
  std::vector<std::string> faults_;
};

}  // namespace linksmith::inline control
