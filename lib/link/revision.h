// A change to a direction that is running.
#pragma once

#include "link/settings.h"

namespace linksmith::inline link {

struct Revision {
  // As it will be. A pattern goes on if it is the very same object, used in the same way.
  DirectionSettings settings;
  Change change;         // from the keys that it has at that moment
  bool rewires = false;  // whether more than its keys may differ
  // The schedule is past up to this time, or else up to the moment of the change.
  Time scheduled_until = never;
};

}  // namespace linksmith::inline link
