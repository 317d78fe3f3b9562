// Runs `linksmith bench` and `linksmith bench probe`, after their arguments have been parsed.
#pragma once

#include <filesystem>
#include <optional>

#include "tools/bench/outline.h"
#include "tools/bench/tester_settings.h"

namespace linksmith::bench {

struct RunOptions {
  std::optional<std::filesystem::path> folder;  // for the results; required with an outline file
  bool resumes;
  bool is_dry_run;
  bool prints_json;
  bool verbose;
};

// Runs the outline's trials with progress on standard error, and prints and stores the results.
ExitStatus run_benchmark(Outline& outline, const RunOptions& options);

// Runs the tester at one frame size, and prints the results in the protocol of docs/tools.md.
void run_as_prober(const TesterSettings& settings);

}  // namespace linksmith::bench
