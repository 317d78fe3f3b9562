// A change to a direction that is running.
#pragma once

#include "link/settings.h"

namespace linksmith::inline link {

struct Revision {
  // The new settings. A pattern keeps its state if it is the same object and is used in the same way.
  DirectionSettings settings;
  Change change;         // applied to the keys that are in force at that moment
  bool rewires = false;  // whether rules, patterns or events may differ, and not only keys
  // Scheduled events are skipped up to this time or the time of the change, whichever is earlier.
  Time scheduled_until = never;
  // The rules in `settings` show what events and triggers had set by this time. Their later changes stay.
  Time rules_known_until = never;
};

}  // namespace linksmith::inline link
