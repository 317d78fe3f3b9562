// Runs the steps of classes and background loads in the order of their times, since they share rates.
#pragma once

#include "link/pipeline/timer_queue.h"

namespace linksmith::pipeline {

class ClassTimer : public TimerEntry {
 public:
  virtual ~ClassTimer() = default;
  virtual void expire(Time now) noexcept = 0;

  Time due = never;
};

class ClassTimers : Immovable {
 public:
  // The main timer is the one that expires for every frame. It stays out of the wheel, and comes last among
  // those of one time, so that it chooses among all that are ready by then. `timer` may be null.
  void make_main(ClassTimer* timer) noexcept {
    ClassTimer* const before = std::exchange(main_, timer);
    if (timer != nullptr) wheel_.cancel(*timer);
    if (before != nullptr && before != timer) set(*before, std::exchange(before->due, never));
  }
  bool is_main(const ClassTimer& timer) const noexcept { return &timer == main_; }

  // Has no effect if the timer is already set for an earlier time.
  void set(ClassTimer& timer, Time time) noexcept {
    if (time >= timer.due) return;
    timer.due = time;
    if (&timer == main_) return;
    wheel_.by(time, timer);
    next_in_wheel_ = std::min(next_in_wheel_, time);
  }
  void cancel(ClassTimer& timer) noexcept {
    if (&timer == main_) main_ = nullptr;
    wheel_.cancel(timer);
    timer.due = never;
  }

  // A lower bound on the next time at which advance() has work to do.
  Time next_step() const noexcept { return std::min(next_in_wheel_, main_due()); }

  void advance(Time now) noexcept {
    while (next_step() <= now) {
      ClassTimer* timer = main_;
      if (next_in_wheel_ <= main_due()) {
        timer = wheel_.pop_due(std::min(now, main_due()));
        next_in_wheel_ = wheel_.next_deadline();
      }
      if (timer != nullptr) timer->expire(std::exchange(timer->due, never));
    }
  }

 private:
  Time main_due() const noexcept { return main_ == nullptr ? never : main_->due; }

  ClassTimer* main_ = nullptr;
  Time next_in_wheel_ = never;
  TimerQueue<ClassTimer> wheel_;
};

}  // namespace linksmith::pipeline
