#include "link/pipeline/background_load.h"

#include "link/pipeline/queue.h"

namespace linksmith::pipeline {

void BackgroundLoad::tune(Time now) noexcept {
  const effects::Background load = rule_.keys.down ? effects::Background{} : rule_.keys.background;
  if (load == source_.load()) return;
  source_ =
      load.on() ? effects::BackgroundSource(load, rule_.background_draws, now) : effects::BackgroundSource();
  timers_.cancel(*this);
  timers_.set(*this, source_.arrival());
}

void BackgroundLoad::expire(Time now) noexcept {
  Queue& queue = *rule_.queue;
  queue.admit_background(rule_, source_.length(), source_.number(), now);
  source_.advance(queue.frame_cost().charge(source_.length()));
  timers_.set(*this, source_.arrival());
}

}  // namespace linksmith::pipeline
