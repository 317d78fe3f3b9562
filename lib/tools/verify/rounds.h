// Takes many subjects through one kind of trial, as many at once as do not disturb each other.
#pragma once

#include <functional>
#include <span>

#include "tools/verify/trial.h"

namespace linksmith::verify {

// Told of each measurement before it starts: the quantity, the paths that are left, and the attempt, from 1.
using Progress = std::function<void(Quantity, std::size_t, int)>;

struct Phase {
  // What a stream must have to itself for a whole measurement. Otherwise streams take turns within one.
  enum class Needs : std::uint8_t { nothing, legs, legs_and_foreign_hosts };

  Quantity quantity;
  std::unique_ptr<Trial> (*begin)(Subject&);
  double load;  // the share of the tester's reach that may run at once
  Needs needs;
};

// Adds a check to each subject that has such a trial.
void run_phase(const Phase& phase, std::span<Subject* const> subjects, ProbeNetwork& network,
               const Progress& progress);

}  // namespace linksmith::verify
