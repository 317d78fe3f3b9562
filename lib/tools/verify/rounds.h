// Runs one kind of trial on many paths, in parallel where they do not disturb each other.
#pragma once

#include <functional>
#include <span>

#include "tools/verify/trial.h"

namespace linksmith::verify {

// Called before each measurement with the quantity, the number of paths left, and the attempt (from 1).
using Progress = std::function<void(Quantity, std::size_t, int)>;

struct Phase {
  // What a stream needs exclusively for a whole measurement. With `nothing`, streams take turns on a leg.
  enum class Needs : std::uint8_t { nothing, legs, legs_and_foreign_hosts };

  Quantity quantity;
  std::unique_ptr<Trial> (*begin)(TestPath&);
  double load;  // the fraction of the tester's packet rate that the parallel streams may use
  Needs needs;
};

// Adds a check to each path to which the phase's trial applies.
void run_phase(const Phase& phase, std::span<TestPath* const> test_paths, ProbeNetwork& network,
               const Progress& progress);

}  // namespace linksmith::verify
