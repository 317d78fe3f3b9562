// The results of an earlier matrix, and what has got better or worse since.
#pragma once

#include "tools/matrix/results.h"

namespace linksmith::matrix {

struct BaselineCell {
  Grade grade;
  std::size_t passed;
  std::size_t failed;
  Estimate seconds;
  Estimate goodput;
  std::vector<std::string> conditions;  // the keys of the client's and the server's
};

struct Baseline {
  std::string folder;
  std::uint64_t seed;
  Inputs inputs;
  std::map<std::string, BaselineCell> cells;  // by name
};

// A folder of results, or its results.json. Throws an InputError that begins with the path.
Baseline read_baseline(const std::filesystem::path& path);

// A figure has changed if it differs by more than `threshold`, a share, and by more than its runs scatter.
Comparison compare(const Cell& cell, const BaselineCell& before, double threshold);
void compare(Results& results, const Baseline& baseline, double threshold);

}  // namespace linksmith::matrix
