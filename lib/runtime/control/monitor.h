// Takes the counters of a running network, and tells the recent from the rest.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "report/live_stats.h"
#include "runtime/control/live_links.h"

namespace linksmith::inline control {

// Its methods are for any thread. What it is given must outlive it.
class Monitor {
 public:
  Monitor(const Topology& topology, Emulator& emulator, LiveLinks& links);

  // Call it often. Once a second, it moves on the time from which figures count as recent.
  void tick(Time now);
  LiveStats stats();
  // What has gone wrong outside the emulator so far. It spoils the run.
  void set_faults(std::vector<std::string> faults);

 private:
  struct Sample {
    Time time;
    std::vector<LaneState> lanes;
    // Those of directions that have sent nothing meanwhile are shared with the sample before.
    std::vector<std::shared_ptr<const Histogram>> lateness;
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
