// Runs one task's probers and listeners, each in its turn, and gathers what they found.
#pragma once

#include <filesystem>

#include "tools/bench/stage.h"

namespace linksmith::bench {

// The first thing that fails ends the trial, and is its failure. Files go below `folder`.
void run_task(const Task& task, Agents& agents, const Stage& stage, const std::filesystem::path& folder,
              TrialRecord& record);

}  // namespace linksmith::bench
