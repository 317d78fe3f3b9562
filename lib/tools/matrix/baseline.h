// Reads the results of an earlier matrix, and finds which cells have improved or regressed since.
#pragma once

#include "tools/matrix/results.h"

namespace linksmith::matrix {

struct BaselineCell {
  RunVerdict verdict;
  std::size_t passed;
  std::size_t failed;
  Estimate seconds;
  Estimate goodput;
  std::vector<std::string> conditions;  // hashes of the client's and the server's conditions
};

struct Baseline {
  std::string folder;
  std::uint64_t seed;
  Inputs inputs;
  std::map<std::string, BaselineCell> cells;  // by name
};

// `path` is a results folder or its results.json. Throws an InputError that begins with the path.
Baseline read_baseline(const std::filesystem::path& path);

// A metric counts as changed if it differs by more than both `threshold` (a fraction) and its noise.
Comparison compare(const Cell& cell, const BaselineCell& before, double threshold);
void compare(Results& results, const Baseline& baseline, double threshold);

}  // namespace linksmith::matrix
