// Takes records from a timing wheel and from a calendar in one way.
#pragma once

#include "link/pipeline/calendar.h"

namespace linksmith {

inline pipeline::Record* pop_due(TimingWheel<pipeline::RecordList>& wheel, Time now) {
  return wheel.pop_due(now);
}

inline pipeline::Record* pop_due(pipeline::Calendar& calendar, Time now) {
  pipeline::Record* const record = calendar.front(now);
  if (record != nullptr) calendar.pop_front();
  return record;
}

}  // namespace linksmith
