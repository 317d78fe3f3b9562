// Runs one task's probers and listeners, together or in sequence, and collects their results.
#pragma once

#include <filesystem>

#include "tools/bench/testbed.h"

namespace linksmith::bench {

// The first failure ends the trial and is stored in `record`. The tools' files are saved under `folder`.
void run_task(const Task& task, Agents& agents, const Testbed& testbed, const std::filesystem::path& folder,
              TrialRecord& record);

}  // namespace linksmith::bench
