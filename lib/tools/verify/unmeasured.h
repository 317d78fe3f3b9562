// Finds the rates, delays, losses and MTUs that the file states but no check has measured. Any such value
// makes the verdict inconclusive.
#pragma once

#include "tools/verify/test_path.h"

namespace linksmith::verify {

// Call after all of the path's checks. Flags the relevant skipped checks, and adds one for an untested MTU.
void mark_unmeasured(TestPath& test_path);

}  // namespace linksmith::verify
