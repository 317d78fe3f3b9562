// MLRsearch: finds the throughput for several loss ratios at once, sharing trials between the goals.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "io/traffic/trial.h"

namespace linksmith::bench {

struct SearchGoal {
  double loss_ratio = 0;
  double exceed_ratio = 0.5;  // the fraction of a load's trials that may exceed loss_ratio
  Duration trial = std::chrono::seconds(1);
  Duration duration_sum = std::chrono::seconds(3);  // total trial time needed to confirm a bound
  double width = 0.005;
};

// Total trial durations at one load, in seconds. A full trial lasts at least SearchGoal::trial.
struct TrialSums {
  double full_clean = 0;
  double full_lossy = 0;
  double short_clean = 0;
  double short_lossy = 0;
};

enum class Bound : std::uint8_t { lower, upper, undecided };
Bound classify(const TrialSums& sums, const SearchGoal& goal) noexcept;

// Rates are in frames per second.
struct GoalResult {
  // The delivered rate at the lower bound. 0 if even the minimum load lost too much. Empty if the search ran
  // out of time first.
  std::optional<double> throughput{};
  std::optional<double> lower_bound{};
  std::optional<double> upper_bound{};
  bool confirmed = false;       // the lower bound held for the goal's whole duration_sum
  bool at_max_load = false;     // the lower bound is the highest load allowed
  bool tester_limited = false;  // the upper bound was set by the tester, not the device

  bool is_narrow() const noexcept {
    return !lower_bound || at_max_load || (upper_bound && *upper_bound <= 1.01 * *lower_bound);
  }
};

struct SearchLimits {
  double first_load;  // an estimate of the throughput, where the search starts
  double max_load;
  Duration time;         // the time limit for all trials, including their drain time
  int extra_trials = 0;  // allowed beyond that limit, while a goal has no rate at all
};

using Measurer = std::function<TrialOutcome(double load, Duration duration)>;

// The goals must be sorted by decreasing loss ratio.
std::vector<GoalResult> search_rates(std::span<const SearchGoal> goals, const SearchLimits& limits,
                                     const Measurer& measure);

// The duration of the short trials that find a starting load for the full-length ones.
Duration short_trial(Duration full) noexcept;

}  // namespace linksmith::bench
