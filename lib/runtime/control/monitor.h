// Samples a running network's counters, to give both totals and figures for a recent window.
#pragma once

#include <memory>
#include <vector>

#include "report/live_stats.h"
#include "runtime/control/live_links.h"

namespace linksmith::inline control {

// The methods are thread-safe. The constructor's arguments must outlive this object.
class Monitor {
 public:
  Monitor(Emulator& emulator, LiveLinks& links);

  // Call it often. Once a second, it advances the start of the recent window.
  void tick(Time now);
  LiveStats stats();
  // Sets the failures outside the emulator so far, such as a failed start command. They invalidate the run.
  void set_faults(std::vector<std::string> faults);

 private:
  struct Sample {
    Time time;
    std::vector<DirectionCounters> lanes{};
    // A direction that has sent nothing since the previous sample shares that sample's histogram.
    std::vector<std::shared_ptr<const LatenessHistograms>> lateness{};
    std::vector<std::vector<std::uint64_t>> rule_bytes{};  // by direction and id

    void resize(std::size_t directions);
  };

  Sample sample();

  Emulator& emulator_;
  LiveLinks& links_;
  // LiveLinks::hold() guards these.
  Sample older_;
  Sample newer_;
  std::vector<std::string> faults_;
};

}  // namespace linksmith::inline control
