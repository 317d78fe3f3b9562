#include "io/port/nic_clock.h"

#include <algorithm>

namespace linksmith::inline port {

NicClock::NicClock(Read read, const Sample& first, const Sample& second) noexcept
    : latest_(second), base_(first), next_base_(first), usual_width_(second.width), read_(std::move(read)) {
  measure_tick();
}

NicClock::Sample NicClock::best_of(const Read& read, int count) {
  Sample best;
  for (; count > 0; --count) best = std::ranges::min(best, read(), {}, &Sample::width);
  return best;
}

void NicClock::measure_tick() noexcept {
  tick_ = static_cast<double>((latest_.time - base_.time).count()) /
          static_cast<double>(latest_.ticks - base_.ticks);
}

void NicClock::read_again(Time now) noexcept {
  using namespace std::chrono_literals;
  const Sample sample = best_of(read_, 2);
  // A slow reading was interrupted, or the bus is busy. If that lasts, slower ones have to do.
  if (sample.width > 2 * usual_width_ + 100ns) {
    usual_width_ = std::min<Duration>(usual_width_ + usual_width_ / 8 + 1ns, 1ms);
    next_reading_ = now + interval / 10;
    return;
  }
  usual_width_ = std::min(usual_width_, sample.width);
  next_reading_ = now + interval;
  // A PTP daemon may set the clock. Such a step says nothing about its rate.
  const bool has_stepped = std::chrono::abs(time_of(sample.ticks) - sample.time) >
                           2us + sample.width + (sample.time - latest_.time) / 2000;
  latest_ = sample;
  if (has_stepped) base_ = next_base_ = sample;
  if (sample.time - next_base_.time >= 1s) base_ = std::exchange(next_base_, sample);
  if (sample.time - base_.time >= 4 * interval) measure_tick();
}

}  // namespace linksmith::inline port
