// Checkpoints each finished lab in the results folder, so that an interrupted matrix can be resumed.
#pragma once

#include <filesystem>
#include <optional>

#include "core/descriptor.h"
#include "tools/matrix/results.h"

namespace linksmith::matrix {

inline constexpr const char* progress_folder = "progress";

struct FinishedLab {
  LabOutcome outcome;
  RunContext context;
  std::map<std::string, std::string> machine;  // the facts of the host that ran the lab
  double seconds;                              // the matrix's elapsed time when the lab finished
};

// Every method throws an Error that names the file.
class Progress {
 public:
  // Returns the seed of the matrix that was started in the results folder `folder`, if any.
  static std::optional<std::uint64_t> seed_in(const std::filesystem::path& folder);

  // Refuses a folder that another process uses, or that was begun with another plan.
  Progress(const std::filesystem::path& folder, const Plan& plan);

  void keep(std::size_t lab_spec, const FinishedLab& lab) const;
  std::optional<FinishedLab> find(std::size_t lab_spec) const;

 private:
  std::filesystem::path folder_;
  Descriptor lock_;
};

}  // namespace linksmith::matrix
