// Runs `linksmith matrix`, after its arguments have been parsed.
#pragma once

#include <filesystem>
#include <optional>

#include "tools/matrix/baseline.h"
#include "tools/matrix/plan.h"

namespace linksmith::matrix {

struct RunOptions {
  std::filesystem::path folder;
  bool resumes;
  std::optional<Baseline> baseline;
  double threshold;  // for the comparison with the baseline
  bool prints_json;
};

// Runs every cell with progress on standard error, and prints and stores the results.
ExitStatus run_matrix(Plan plan, const RunOptions& options);

}  // namespace linksmith::matrix
