// Finds the rates, delays, losses and MTUs that a file states and no check has measured. A network with one
// of those has not been shown to be the one described.
#pragma once

#include "tools/verify/subject.h"

namespace linksmith::verify {

// For when all of the path's checks are made. Marks those that were skipped, and adds one for an MTU.
void mark_unmeasured(Subject& subject);

}  // namespace linksmith::verify
