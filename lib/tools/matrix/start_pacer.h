// Delays the clients that have yet to start, so that neither the emulator nor the machine runs out of CPU.
#pragma once

#include <atomic>

#include "core/machine.h"

namespace linksmith::matrix {

class StartPacer {
 public:
  static constexpr double slowest = 0.2;

  // Call from the lab process, whose CPU time is taken as the emulator's.
  void tick(std::atomic<Time>& go_time) {
    const Reading now;
    const Duration elapsed = now.time - last_.time;
    if (elapsed < std::chrono::milliseconds(100)) return;
    const bool is_busy = now.own - last_.own > 0.6 * to_seconds(elapsed) ||
                         cpus_ * now.ticks.idle_share_since(last_.ticks) < 0.15;
    pace_ = std::clamp(is_busy ? 0.93 * pace_ : pace_ + 0.02, slowest, 1.0);
    go_time = go_time.load() + from_seconds((1 - pace_) * to_seconds(elapsed));
    last_ = now;
  }

 private:
  struct Reading {
    Time time = machine_time();
    CpuTicks ticks = cpu_ticks();
    double own = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  };

  double cpus_ = static_cast<double>(allowed_cpus().size());
  double pace_ = 0.7;
  Reading last_;
};

}  // namespace linksmith::matrix
