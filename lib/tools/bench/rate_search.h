// MLRsearch: finds the throughput for several ratios of loss at once, from trials that they share.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "io/traffic/offer.h"

namespace linksmith::bench {

struct SearchGoal {
  double loss_ratio = 0;
  double exceed_ratio = 0.5;  // the share of a load's trials that may lose more than that
  Duration trial = std::chrono::seconds(1);
  Duration duration_sum = std::chrono::seconds(3);  // of the trials on which a bound rests
  double width = 0.005;
};

// Of one load's trials, in seconds. A full one is as long as the goal asks.
struct TrialSums {
  double full_clean = 0;
  double full_lossy = 0;
  double short_clean = 0;
  double short_lossy = 0;
};

enum class Bound : std::uint8_t { lower, upper, undecided };
Bound classify(const TrialSums& sums, const SearchGoal& goal) noexcept;

// Rates are in frames a second.
struct GoalResult {
  // What got through at the lower bound. 0 if even the least load lost too much; nothing if time ran out
  // first.
  std::optional<double> throughput{};
  std::optional<double> lower_bound{};
  std::optional<double> upper_bound{};
  bool confirmed = false;      // the lower bound rests on the whole duration sum
  bool at_most = false;        // it is the highest load that may be tried
  bool testers_limit = false;  // what failed just above it was the tester

  bool is_narrow() const noexcept {
    return !lower_bound || at_most || (upper_bound && *upper_bound <= 1.01 * *lower_bound);
  }
};

struct SearchLimits {
  double first_load;  // a guess
  double most_load;
  Duration time;  // for all trials, with their drains
};

using Measurer = std::function<OfferOutcome(double load, Duration duration)>;

// The goals' loss ratios fall.
std::vector<GoalResult> search_rates(std::span<const SearchGoal> goals, const SearchLimits& limits,
                                     const Measurer& measure);

// Of the trials that only find where to start.
Duration short_trial(Duration full) noexcept;

}  // namespace linksmith::bench
