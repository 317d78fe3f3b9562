// Offers a rule's background load to its queue, one frame at a time.
#pragma once

#include "link/effects/background.h"
#include "link/pipeline/class_timers.h"

namespace linksmith::pipeline {

struct Rule;

class BackgroundLoad final : public ClassTimer, Immovable {
 public:
  // The arguments must outlive the load.
  BackgroundLoad(ClassTimers& timers, const Rule& rule) noexcept : timers_(timers), rule_(rule) {}
  ~BackgroundLoad() override { timers_.cancel(*this); }

  // Follows the rule's keys, whose queue must have a ClassNode. A load that has changed starts again.
  void tune(Time now) noexcept;
  // Makes the next tune() start again.
  void rewind() noexcept { source_ = {}; }

 private:
  void expire(Time now) noexcept override;

  ClassTimers& timers_;
  const Rule& rule_;
  effects::BackgroundSource source_;
};

}  // namespace linksmith::pipeline
