// Chooses among many things that each have a next deadline, at a cost that does not grow with their number.
#pragma once

#include <boost/intrusive/list.hpp>

#include "core/immovable.h"
#include "link/timing_wheel.h"

namespace linksmith::pipeline {

// A base for what an agenda holds.
struct Appointment
    : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
  Time time = never;  // in the agenda's ticks; never while it is not on it
};

// Times are rounded up to a `Tick` of nanoseconds.
template <class Item, std::int64_t Tick = 1>
class Agenda : Immovable {
 public:
  // Makes sure that the item comes up no later than the tick of `time`.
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

  // Takes the earliest item off the agenda if it is due.
  Item* pop_due(Time now) noexcept { return release(wheel_.pop_due(in_ticks(now))); }
  // Faster, but it may be another that is due within 256 ticks of the earliest.
  Item* pop_roughly(Time now) noexcept { return release(wheel_.pop_roughly(in_ticks(now))); }

  Time next_deadline() const noexcept {
    return wheel_.empty() ? never : Time(wheel_.next_deadline().time_since_epoch() * Tick);
  }

 private:
  static Time in_ticks(Time time) noexcept { return Time(time.time_since_epoch() / Tick); }
  static Item* release(Appointment* due) noexcept {
    if (due != nullptr) due->time = never;
    return static_cast<Item*>(due);
  }
  TimingWheel<boost::intrusive::list<Appointment, boost::intrusive::constant_time_size<false>>> wheel_;
};

}  // namespace linksmith::pipeline
