// Quick use: runs the tester alone, without an outline file, at several frame sizes. The ports stay open
// between sizes, because a NIC takes seconds to bring its link back up and a memif client never reconnects.
#pragma once

#include <functional>
#include <memory>

#include "io/traffic/trial.h"
#include "tools/bench/trial_scheduler.h"

namespace linksmith::bench {

// Builds an outline that sweeps `sizes`, or the default frame sizes. Throws an InputError.
Outline quick_outline(const ArgumentList& arguments, const std::optional<Placed<std::string>>& sizes);

// Opens a tester. `longest` is the length of the longest frame that it will send.
using TesterOpener =
    std::function<std::unique_ptr<TrafficTester>(const TesterSettings&, std::uint32_t longest)>;

// `version` is the tester's version string, which is recorded in the profile.
std::unique_ptr<TrialExecutor> make_quick_executor(const Outline& outline, TesterOpener open,
                                                   std::string version);

}  // namespace linksmith::bench
