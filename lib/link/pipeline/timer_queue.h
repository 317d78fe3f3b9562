// A timer queue: finds which of many items is due next, at a cost that does not grow with their number.
#pragma once

#include <boost/intrusive/list.hpp>

#include "core/immovable.h"
#include "link/timing_wheel.h"

namespace linksmith::pipeline {

// The base class of the items in a TimerQueue.
struct TimerEntry
    : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
  Time time = never;  // in the queue's ticks; `never` while the item is not scheduled
};

// Times are rounded up to a multiple of `Tick` nanoseconds.
template <class Item, std::int64_t Tick = 1>
class TimerQueue : Immovable {
 public:
  // Schedules the item for the tick of `time`, unless it is already scheduled earlier.
  void by(Time time, Item& item) noexcept {
    if (time > never - Duration(Tick)) return;
    time = in_ticks(time + Duration(Tick - 1));
    if (time >= item.time) return;
    if (item.time != never) wheel_.erase(item);
    item.time = time;
    wheel_.insert(item);
  }

  void cancel(Item& item) noexcept {
    if (item.time != never) wheel_.erase(item);
    item.time = never;
  }

  // Removes and returns the earliest item if it is due; otherwise returns null.
  Item* pop_due(Time now) noexcept { return release(wheel_.pop_due(in_ticks(now))); }
  // Faster than pop_due(), but may return another due item that is within 256 ticks of the earliest.
  Item* pop_roughly(Time now) noexcept { return release(wheel_.pop_roughly(in_ticks(now))); }

  Time next_deadline() const noexcept {
    return wheel_.empty() ? never : Time(wheel_.next_deadline().time_since_epoch() * Tick);
  }

 private:
  static Time in_ticks(Time time) noexcept { return Time(time.time_since_epoch() / Tick); }
  static Item* release(TimerEntry* due) noexcept {
    if (due != nullptr) due->time = never;
    return static_cast<Item*>(due);
  }
  TimingWheel<boost::intrusive::list<TimerEntry, boost::intrusive::constant_time_size<false>>> wheel_;
};

}  // namespace linksmith::pipeline
